"""Playing, stepping and rewinding."""

from nnviz.session import pace
from nnviz.session.session import Session


def is_unplayed(session: Session) -> bool:
    return not (session.run.timeline.end or session.playback.is_playing or session.run.diverged)


def _is_at_the_end(session: Session) -> bool:
    run = session.run
    return run.step == run.timeline.end or run.experiment.training.keep_best


def toggle(session: Session) -> str | None:
    """Play or pause. Returns the name of the race that a first Play also starts, if there is one."""
    playback = session.playback
    race = session.run.experiment.view.race if is_unplayed(session) else None
    is_stepping = playback.flat_out and not (playback.instant or playback.chosen_step)
    if playback.is_playing and not is_stepping:
        playback.pause()
    elif session.run.experiment.is_exercise and session.run.has_ended and _is_at_the_end(session):
        session.restart(session.run.experiment)  # another attempt, with the settings as they are now
        playback.play(session.run)
    elif race and not session.run.experiment.view.shows("output"):  # there is nothing to watch but the race
        playback.finish(session.run)
    else:
        playback.play(session.run)
    return race


def pause(session: Session) -> None:
    session.playback.pause()


def take_steps(session: Session, count: int) -> None:
    session.playback.take_steps(session.run, count)


def take_epoch(session: Session) -> None:
    take_steps(session, session.run.steps_per_epoch)


def seek(session: Session, step: int) -> None:
    """To the nearest step that has been reached."""
    session.playback.seek(session.run, step)


def rewind(session: Session, step: int) -> None:
    """The same, for someone who is watching: it may take more than one frame to get there."""
    session.playback.rewind(session.run, step)


def step_back(session: Session) -> None:
    rewind(session, (session.playback.chosen_step or session.run.step) - 1)


def go_to(session: Session, step: int) -> None:
    """Rewind to that step, or train on to it."""
    seek(session, step)
    if session.run.step < step:
        take_steps(session, step - session.run.step)


def skip_to_end(session: Session) -> None:
    seek(session, session.run.timeline.end)
    session.playback.finish(session.run)


def reset(session: Session) -> None:
    timeline = session.run.timeline
    if timeline.end or timeline.events:
        session.restart(session.run.experiment)
    pause(session)


def set_speed(session: Session, speed: float) -> None:
    session.playback.speed = speed


def shift_speed(session: Session, by: int) -> None:
    index = pace.SPEEDS.index(session.playback.speed) + by
    if 0 <= index < len(pace.SPEEDS):
        set_speed(session, pace.SPEEDS[index])


def toggle_instant(session: Session) -> None:
    playback = session.playback
    playback.instant = not playback.instant
    if playback.instant:
        playback.finish(session.run)
