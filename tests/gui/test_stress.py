from tests.gui.stress import Stress


def test_random_actions_meet_no_exception_stale_picture_or_leaked_thread(start, tmp_path, caplog):
    stress = Stress(0, tmp_path)
    try:
        for trail in stress.run(400):
            assert not caplog.records, trail[-20:]
    finally:
        stress.app.close()
