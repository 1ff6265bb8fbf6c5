from sklearn.utils.estimator_checks import parametrize_with_checks

from arrayscore.learning import LDA, PLSA, OrdinalGP, ScoreSpace, ScoreSpaceClassifier
from arrayscore.learning.spaces import SPACES


@parametrize_with_checks(
    [
        PLSA(2, n_init=1),
        LDA(2, max_iter=20),
        OrdinalGP("map", kernel="linear", decision="likeliest", n_init=1),
        *(ScoreSpace(space, n_topics=2) for space in SPACES),
        *(ScoreSpaceClassifier(space, n_topics=2) for space in ("fsh", "pd")),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
