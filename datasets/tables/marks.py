"""Columns that mark fraud. What they mark was not made by the account's owner."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from shlex import quote

import polars as pl

from samehand.datasets.tables.columns import NONE
from samehand.errors import InputError

_BAD = "fraud|fraudulent|fraudster|impost[eo]r|intruder|intrusion|illegal|illegitimate|masquerader?"
_BAD += "|takeover|accounttakeover|forgery|forged|spoof|spoofed|hijacked|unauthori[sz]ed"
_GOOD = "genuine|legit|legitimate|bonafide"
# These words have other meanings too, so they count only with values of yes or no.
_MAYBE_BAD = "attack|attacker|ato|fake|malicious|compromised|anomaly|anomalous|bot"
_MAYBE_GOOD = "legal|authentic|owner|authori[sz]ed|realuser|trueuser"
_NAME = "(?:is|was)?(?:{})(?:flag|label|user|session|sample|attempt|login)?"
_VAGUE = re.compile(
    "(true)?(label|class|target|(ground)?truth)|y(true)?|is(valid|user|self|real|match)"
    "|(is)?(human|suspicious|suspect|flagged)"
)
_YES = dict.fromkeys(["1", "true", "t", "yes", "y"], True)
_YES |= dict.fromkeys(["0", "false", "f", "no", "n"], False)
_INNOCENT = f"{_GOOD}|{_MAYBE_GOOD}|normal|benign|valid|real|human|ok|user|none|no[nt]?fraud"


@dataclass(frozen=True)
class Markers:
    mapped: Mapping[str, str]  # from --column

    def is_named(self, header: str) -> bool:
        """Whether the header alone says that it is about fraud."""
        if self._given:
            return header in self._given
        return bool(re.search(f"{_BAD}|{_GOOD}", _letters(header)))

    def may_mark(self, header: str) -> bool:
        maybe = re.fullmatch(_NAME.format(f"{_MAYBE_BAD}|{_MAYBE_GOOD}"), _letters(header))
        return self.is_named(header) or bool(maybe or _VAGUE.fullmatch(_letters(header)))

    def read(
        self, columns: Mapping[str, pl.DataFrame], is_needed: bool = True
    ) -> dict[str, pl.DataFrame]:
        """Of tables with `user` and a text `value`, those that mark, with the column `fraud`.

        If the truth `is_needed` from them, one that may mark but is not plain is refused.
        """
        if NONE in self._given and NONE not in columns:
            return {}
        found, doubted = {}, []
        for header, rows in columns.items():
            if self._given and header not in self._given:
                continue
            words = rows["value"].drop_nulls().unique()
            meanings = self._meanings(header, words.to_list()) if 0 < len(words) <= 20 else None
            if meanings:
                if rows["value"].has_nulls() and not all(meanings.values()):
                    raise InputError(
                        f"'{header}' marks fraud, but is blank for some samples. Fill it in, or "
                        f"leave those rows out. If it marks nothing, add --column fraud={NONE}"
                    )
                fraud = pl.col("value").replace_strict(meanings, default=False)
                found[header] = rows.with_columns(fraud=fraud)
            elif len(words) and self._is_doubtful(header, rows, words):
                doubted.append((header, words.sort()))
        if is_needed and doubted and (self._given or not found):
            raise InputError(self._doubt(*doubted[0]))
        return found

    def hides(self, columns: Mapping[str, pl.DataFrame]) -> bool:
        """Whether `fraud=none` keeps some column's values from being taken for marks."""
        return NONE in self._given and any(_names_fraud(rows["value"]) for rows in columns.values())

    @property
    def _given(self) -> dict[str, bool]:
        """What a yes means in each column that the user named."""
        return {
            self.mapped[ours]: ours == "fraud"
            for ours in ("fraud", "genuine")
            if ours in self.mapped
        }

    def _meanings(self, header: str, words: list[str]) -> dict[str, bool] | None:
        """Whether each value means fraud, if that is plain for all of them."""
        yes = self._given.get(header)
        for sense, names in [(True, f"{_BAD}|{_MAYBE_BAD}"), (False, f"{_GOOD}|{_MAYBE_GOOD}")]:
            if yes is None and re.fullmatch(_NAME.format(names), _letters(header)):
                yes = sense
        plain = {word: word.lower().removesuffix(".0") for word in words}
        if yes is not None and set(plain.values()) <= set(_YES):
            return {word: _YES[plain[word]] == yes for word in words}
        if header in self._given and set(plain.values()) <= {"1", "-1"}:
            return {word: (plain[word] == "1") == yes for word in words}
        bad = f"{_BAD}|{_MAYBE_BAD}" if self.may_mark(header) else _BAD
        frauds = {word: bool(re.fullmatch(bad, _letters(word))) for word in words}
        is_plain = all(frauds[word] or re.fullmatch(_INNOCENT, _letters(word)) for word in words)
        return frauds if is_plain and (any(frauds.values()) or self.is_named(header)) else None

    def _is_doubtful(self, header: str, rows: pl.DataFrame, words: pl.Series) -> bool:
        if self.is_named(header) or _names_fraud(words):
            return True
        is_binary = len(words) == 2 and words.str.to_lowercase().is_in([*_YES, "-1"]).all()
        innocent = [word for word in words[:3] if re.fullmatch(_INNOCENT, _letters(word))]
        return (
            (is_binary or (len(words), len(innocent)) == (2, 1))
            and self.may_mark(header)
            and rows.n_unique(["user", "value"]) > rows["user"].n_unique()
        )

    def _doubt(self, header: str, words: pl.Series) -> str:
        shown = ", ".join(word[:20] for word in words[:5]) + ", ..." * (len(words) > 5)
        advice = "Write it as true or false, or as genuine or impostor."
        if header not in self._given and words.str.to_lowercase().is_in([*_YES, "-1"]).all():
            advice = (
                f"If 1 or true means fraud, add --column {quote(f'fraud={header}')}\n"
                f"If it means the owner, add --column {quote(f'genuine={header}')}"
            )
        return (
            f"'{header}' may mark fraud, but its values ({shown}) do not say which samples.\n"
            f"{advice}\nIf it marks nothing, add --column fraud={NONE}"
        )


def frauds(
    labels: pl.DataFrame, named: pl.Series, marks: Mapping[str, pl.DataFrame], notes: list[str]
) -> pl.Series:
    """The marked rows of `labels`. A window in which fraud begins or ends is marked whole.

    `named` has the rows that are no windows.
    """
    names = " and ".join(f"'{header}'" for header in marks)
    rows = pl.concat(table.drop_nulls("value")["index", "fraud"] for table in marks.values())
    each = rows.group_by("index").agg(some=pl.any("fraud"), whole=pl.all("fraud"))
    marked = each.filter("some").sort("index")
    mixed = labels[marked.filter(~pl.col("whole"))["index"]]
    if (torn := mixed.filter(pl.col("index").is_in(named.implode()))).height:
        sample = "/".join(torn.select("user", "session", "sample").row(0))
        raise InputError(
            f"by {names}, the sample {sample} is both fraud and not. Give each recording a label "
            f"of its own. If that marks nothing, add --column fraud={NONE}"
        )
    if marked.height:
        notes.append(
            f"Marked as fraud by {names}: {marked.height:,} samples. Each is an impostor's claim "
            "to its account, and none enrols."
        )
    if mixed.height:
        notes.append(f"Windows that are only partly fraud, among those: {mixed.height:,}.")
    return marked["index"].alias("probe")


def _names_fraud(values: pl.Series) -> bool:
    return values.str.contains(f"(?i)^({_BAD})$").any()


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())
