from tests.soak.soak import Soak


def test_a_short_soak(project):
    soak = Soak(project, seed=1)

    soak.run(turns=56)

    wanted = {"kill -9", "turn done", "call denied", "retry", "undo", "redo", "file put back"}
    assert wanted | {"secret masked in a request"} <= set(+soak.seen)
