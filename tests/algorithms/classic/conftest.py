import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs():
    """blobs(people) is enrolment vectors, their users, and as many unseen vectors."""

    def make(people=6, width=7, apart=1.0):
        rng = np.random.default_rng(people)
        users = np.repeat(np.arange(people), rng.integers(25, 60, people))
        centres = apart * rng.normal(size=(people, width))
        x, unseen = centres[users] + rng.normal(size=(2, len(users), width))
        return x, users, unseen

    return make
