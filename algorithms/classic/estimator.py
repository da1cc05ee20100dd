"""Any scikit-learn estimator as a system.

scikit-learn is imported late: it is slow to load, and `compare` looks at every plugin's class.
"""

import ast
import hashlib
import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import cloudpickle
import numpy as np

from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.errors import InputError, at_most, unknown
from samehand.plugins.classifier import Classifier, count_classes
from samehand.plugins.registry import spec_of
from samehand.plugins.specs import Spec
from samehand.plugins.syntax import parsed

# In order of preference. Only estimators of one class or of a density have `score_samples`.
CLASSIFIER_METHODS = ("predict_proba", "decision_function", "predict")
ONE_CLASS_METHODS = ("decision_function", "score_samples")
MAX_SETTINGS = dict.fromkeys(["n_estimators", "n_components", "n_neighbors", "n_init"], 100_000)
MAX_SETTINGS |= dict.fromkeys(["cv", "n_jobs", "degree"], 1024)
WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True, repr=False)
class Estimator(Classifier):
    """A scikit-learn classifier over all users, or a one-class or density estimator for each."""

    path: str = field(kw_only=True)
    settings: tuple[str, ...] = ()  # each as NAME=VALUE
    seed: int | None = field(default=None, repr=False)  # a refit's: it overrides fixed seeds too

    @classmethod
    def of(cls, estimator: Any, **options: Any) -> "Estimator":
        """Wraps an object, such as a Pipeline. `options` are view, features and standardise."""
        from sklearn.base import clone

        template = clone(estimator, safe=False)
        path = f"{type(template).__module__}.{type(template).__qualname__}"
        return GivenEstimator(path=path, digest=_digest(template), given=template, **options)

    def __post_init__(self) -> None:
        from sklearn.base import is_clusterer, is_regressor

        template = self.template
        for part in _parts(template):
            _check_sizes(part.get_params(deep=False) if hasattr(part, "get_params") else {})
        is_tagged = hasattr(template, "__sklearn_tags__")
        if is_tagged and (is_regressor(template) or is_clusterer(template)):
            raise InputError(f"{self.path} is not a classifier, an outlier detector or a density.")
        if not any(hasattr(template, name) for name in CLASSIFIER_METHODS + ONE_CLASS_METHODS):
            raise InputError(f"{self.path} cannot score new samples with these settings.")

    def __repr__(self) -> str:
        options = self.view, self.features, self.standardise
        return f"Estimator({self.path}, {_digest(self.template)}, {options})"

    @property
    def label_in_grid(self) -> str:
        options = spec_of(Classifier(self.view, self.features, self.standardise)).parameters
        return str(Spec(self._named(), options))

    def _named(self) -> str:
        return ":".join([self.path, *self.settings])

    @property
    def seeded_as(self) -> tuple[Any, ...]:
        return self.template, self.view, self.features, self.standardise

    @cached_property
    def template(self) -> Any:
        try:
            kind = pkgutil.resolve_name(self.path)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"Cannot import the estimator '{self.path}': {error}.") from None
        if not (inspect.isclass(kind) and hasattr(kind, "fit")):
            raise InputError(f"'{self.path}' is not a class with a fit method.")
        known = inspect.signature(kind).parameters
        open_ended = any(p.kind is p.VAR_KEYWORD for p in known.values())
        settings = dict(setting.partition("=")[::2] for setting in self.settings)
        for name in settings:
            if name not in known and not open_ended:
                by_lower = {key.lower(): key for key in known}
                near = [by_lower[name.lower()]] if name.lower() in by_lower else known
                raise unknown(f"{kind.__name__} parameter", name, near)
        try:
            template: Any = kind(**{name: _literal(text) for name, text in settings.items()})
            if hasattr(template, "_parameter_constraints"):
                template._validate_params()
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.path}: {error}") from None
        return template

    def train(self, x: Floats, users: Ints, rng: Rng) -> "OnePerUser | AllUsers":
        refit = self.seed is not None
        if hasattr(self.template, "score_samples"):
            people = Rows.by(x, users, users[-1] + 1)
            each = [_seeded(self.template, rng, refit).fit(own) for own in people]
            return OnePerUser(each, _method(self.template, ONE_CLASS_METHODS))
        classes = count_classes(users)
        # With three people, an SVM's three pairs would pass for them.
        if any(getattr(p, "decision_function_shape", "") == "ovo" for p in _parts(self.template)):
            raise InputError("decision_function_shape=ovo does not give one column per user.")
        fitted = _seeded(self.template, rng, refit)
        fitted.fit(x, users)
        return AllUsers(fitted, _method(fitted, CLASSIFIER_METHODS), classes)


@dataclass(frozen=True, repr=False)
class GivenEstimator(Estimator):
    """An estimator object passed from Python."""

    digest: str = ""
    given: Any = field(default=None, compare=False, repr=False)

    @cached_property
    def template(self) -> Any:
        return self.given

    def _named(self) -> str:
        return " ".join(str(self.given).split())


@dataclass(frozen=True, eq=False)
class AllUsers:
    fitted: Any
    method: str
    people: int

    @property
    def threshold(self) -> float | None:
        return 1.0 if self.method == "predict" else None

    def score(self, x: Floats, claims: Ints) -> Floats:
        answers = np.asarray(getattr(self.fitted, self.method)(x), np.float64)
        if self.method == "predict":
            return np.asarray(answers.reshape(-1, 1) == claims, np.float64)
        if answers.ndim == 1:  # two classes share one decision value
            answers = np.column_stack([-answers, answers])
        if answers.shape[1] != self.people:
            raise InputError(f"The estimator's {self.method} does not give one column per user.")
        return answers[:, claims]


@dataclass(frozen=True, eq=False)
class OnePerUser:
    fitted: list[Any]
    method: str

    def score(self, x: Floats, claims: Ints) -> Floats:
        return np.column_stack([getattr(self.fitted[claim], self.method)(x) for claim in claims])


def _check_sizes(settings: dict[str, Any]) -> None:
    for name, most in MAX_SETTINGS.items():
        if isinstance(value := settings.get(name), Integral):
            at_most(name, int(value), most)
    layers = np.ravel(settings.get("hidden_layer_sizes", ())).tolist()
    if all(isinstance(units, int) for units in layers):
        at_most("hidden_layer_sizes", sum(layers), 100_000)
        at_most("the product of hidden_layer_sizes", sum(a * b for a, b in pairwise(layers)), 10**7)


def _method(estimator: Any, names: tuple[str, ...]) -> str:
    return next(name for name in names if hasattr(estimator, name))


def _parts(value: Any) -> Iterator[Any]:
    """An estimator and all that it is made of: steps, splitters and the candidates of a grid."""
    if inspect.isclass(value):
        return
    yield value
    inner = value.get_params(deep=False) if hasattr(value, "get_params") else value
    if isinstance(inner, dict | list | tuple):
        for part in inner.values() if isinstance(inner, dict) else inner:
            yield from _parts(part)


def _seeded(template: Any, rng: Rng, refit: bool) -> Any:
    """A fresh copy in which every random_state that was left open is set; in a refit, every one."""
    from sklearn.base import clone

    copy = clone(template, safe=False)
    is_searched = any(hasattr(part, "cv") for part in _parts(copy))  # its settings may yet change
    for part in _parts(copy):
        is_estimator = hasattr(part, "get_params")
        if is_estimator:
            is_random = "random_state" in part.get_params(deep=False)
        else:  # a splitter
            is_random = hasattr(part, "random_state") and getattr(part, "shuffle", True)
        if not is_random or (_ignores_its_seed(part) and not is_searched):
            continue
        seed = int(rng.integers(2**31))  # drawn for a fixed one too, which marks the fit as random
        if refit or getattr(part, "random_state", None) is None:
            if is_estimator:
                part.set_params(random_state=seed)
            else:
                part.random_state = seed
    return copy


def _ignores_its_seed(part: Any) -> bool:
    """The commonest estimators that take a random_state and draw nothing, so need no refit."""
    if type(part).__module__.startswith("sklearn.linear_model"):
        return getattr(part, "solver", "") in ("lbfgs", "newton-cg", "newton-cholesky")
    return type(part).__name__ in ("SVC", "NuSVC") and part.probability is not True


def _literal(text: str) -> Any:
    """A Python literal, a tuple written as 8+4, or else the text itself."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(parsed(text.lstrip(" \t"), "eval"))
    return tuple(map(_literal, text.split("+"))) if "+" in text else text


def _digest(estimator: Any) -> str:
    return hashlib.sha256(repr(_identity(estimator)).encode()).hexdigest()[:16]


def _identity(value: Any) -> Any:
    """Every parameter at every depth; scikit-learn's own repr abbreviates."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [_identity(item) for item in value]
    if isinstance(value, dict):
        return sorted(repr(_identity(item)) for item in value.items())
    if hasattr(value, "fit") and not inspect.isclass(value):
        return type(value).__module__, type(value).__qualname__, _identity(vars(value))
    return cloudpickle.dumps(value)
