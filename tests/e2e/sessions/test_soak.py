from tests.soak import Soak


def test_a_short_soak(project):
    soak = Soak(project, seed=1)

    soak.run(turns=96)

    assert all(soak.seen[what] for what in ("kill -9", "turn done", "call denied", "retry"))
