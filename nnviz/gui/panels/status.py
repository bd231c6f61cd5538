"""The bottom bar: an error, work in progress, a notice, or why the network is not learning."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QProgressBar, QPushButton

from nnviz.analysis.advice import Finding
from nnviz.gui.kit import keys, theme
from nnviz.gui.kit.boxes import label, row, sized, tip, yielding
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.advisor import Advisor
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.part import Part
from nnviz.session.snapshot import Kernel, Probe, Snapshot
from nnviz.training.state import best_step

NOTICE_MILLISECONDS = 6000


class Message(NamedTuple):
    text: str
    is_error: bool
    serial: int  # of the last command before it
    edition: object
    step: int


class Line(NamedTuple):
    """What the bar shows. A button with no words is hidden."""

    text: str
    mood: str = ""
    progress: int | None = None
    dismiss: str = ""
    fix: str = ""
    turn: str = ""
    has_attempts: bool = False
    can_try: bool = False
    can_reveal: bool = False
    is_hint: bool = False


class StatusBar(Part):
    def __init__(self, controller: Controller, advisor: Advisor, perform: Callable[[str], None]) -> None:
        super().__init__(controller)
        self._advisor = advisor
        self.setObjectName("status")
        self._least_height = px(26 if controller.is_presented else 40)
        self.setFixedHeight(self._least_height)
        self._is_folded = False
        self._turn = 0  # which finding is shown
        self._message: Message | None = None
        self._shown: Line | None = None
        self.symbol = label()
        self.text = yielding(label(wrap=True))
        self.progress = sized(QProgressBar(), 160)
        self.text.setAccessibleName("Status")
        self.progress.setAccessibleName("Progress")
        self.progress.setTextVisible(False)
        self.fix = Button(
            "Fix",
            self.apply_fix,
            f"Make this change and play ({keys.name('fix')}). Undo brings the run back.",
            primary=True,
        )
        self.next = Tool("Next finding", self._next_finding)
        self.dismiss = Tool("Cancel", self.cancel)
        self.others = Button(
            "What else?", lambda: perform("attempts"), "See everything that was tried, and how it did"
        )
        self.insist = Button(
            "Look for a fix",
            advisor.insist,
            "Train changed copies of this network. At its size, that can take a minute or more.",
            primary=True,
        )
        self.reveal = Tool(
            "Show advice", lambda: perform("advice"), f"Advice is hidden ({keys.name('advice')})"
        )
        widgets = (
            self.symbol,
            self.text,
            self.progress,
            self.next,
            self.fix,
            self.insist,
            self.others,
            self.reveal,
            self.dismiss,
        )
        self.setLayout(row(*widgets, spacing=8, margin=(14, 2, 10, 2), grow=self.text))
        self._expiry, self._ticker = (
            QTimer(self, singleShot=True, interval=ms) for ms in (NOTICE_MILLISECONDS, 100)
        )
        self._expiry.timeout.connect(self.cancel)
        self._ticker.timeout.connect(self.refresh)
        controller.noticed.connect(self._notice)
        controller.busy_changed.connect(self.refresh)
        advisor.changed.connect(self.refresh)

    def probes(self) -> dict[str, Probe]:
        return self._advisor.probes()

    def present(self, snapshot: Snapshot) -> None:
        message = self._message
        if (
            message
            and message.is_error
            and snapshot.serial > message.serial
            and snapshot.edition != message.edition
        ):
            self._message = None  # an edit has gone through since, so the user has moved on
        self.refresh()

    def _notice(self, text: str, is_error: bool) -> None:
        if not text:
            self._message = None
            self.refresh()
            return
        controller = self.controller
        self._message = Message(
            " ".join(text.split()),
            is_error,
            controller.worker.serial,
            controller.snapshot.edition,
            controller.snapshot.step,
        )
        if is_error:
            self._expiry.stop()
        else:
            self._expiry.start()
        self.refresh()

    def cancel(self) -> None:
        """Dismiss the message, or else stop the work in progress."""
        for name, job in list(self.controller.jobs.running.items()):
            if job.label and not self._message:
                self.controller.jobs.cancel(name)
        self._message = None
        self._expiry.stop()
        self.refresh()

    @property
    def finding(self) -> Finding | None:
        findings = self._advisor.advice.findings
        return findings[self._turn % len(findings)] if findings else None

    def _next_finding(self) -> None:
        self._turn += 1
        self.refresh()

    def apply_fix(self) -> None:
        finding = self.finding
        if finding and finding.fix:
            self._turn = 0
            self._advisor.apply(finding.fix)

    def _line(self) -> Line:
        """The most pressing thing to say."""
        snapshot = self.controller.snapshot
        message = self._message
        finding = self.finding
        job = next((job for job in self.controller.jobs.running.values() if job.label), None)
        if message and message.is_error:
            return Line(message.text, "error", dismiss="Dismiss")
        if job:
            self._message = None
            self._expiry.stop()
            return Line(job.label, progress=round(100 * job.share), dismiss="Cancel")
        if message and not (finding and _has_trained_since(snapshot, message)):
            return Line(message.text, dismiss="Dismiss")
        if snapshot.kernel is Kernel.COMPILING:
            text = "Compiling the kernel for this computer. This happens only once; carry on designing."
            return Line(text, progress=0)
        if snapshot.kernel is Kernel.FAILED:
            return Line("Nothing can train, because the kernel did not compile. Play tries again.", "error")
        can_reveal = not (snapshot.experiment.view.advice or snapshot.lesson)
        return self._advice_line() or Line(
            _hint(snapshot, self.controller.is_presented), can_reveal=can_reveal, is_hint=True
        )

    def _advice_line(self) -> Line | None:
        advice = self._advisor.advice
        finding = self.finding
        snapshot = self.controller.snapshot
        if snapshot.lesson and not snapshot.has_ended:  # looking ahead would spoil the scene
            return None
        line = Line(advice.remark, has_attempts=len(advice.attempts) > 1, can_try=advice.can_try)
        if finding:
            count = len(advice.findings)
            turn = f"{self._turn % count + 1} of {count} ›" if count > 1 else ""
            text = f"{_when(self.controller.snapshot)}{finding.message} {finding.outcome}".strip()
            return line._replace(text=text, mood="finding", fix=finding.action, turn=turn)
        if advice.remark:
            return line._replace(text=_when(self.controller.snapshot) + line.text)
        if self._advisor.is_trying and not self.controller.snapshot.playing:
            return Line("Trying changes on copies…")
        return None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """The bar grows for a long text, or a button."""
        if self._is_folded:
            self.setFixedHeight(1)  # hidden, it would get no more snapshots
            return
        layout = self.layout()
        assert layout
        layout.activate()
        wanted = self.text.heightForWidth(max(self.text.width(), px(200))) + px(6)
        has_button = any(button.isVisibleTo(self) for button in self.findChildren(QPushButton))
        self.setFixedHeight(min(max(wanted, px(33) if has_button else 0, self._least_height), px(120)))

    def refresh(self) -> None:
        line = self._line()
        # On a projector, a scene's prediction has this bar's room, until there is something to be told.
        has_prediction = bool(self.controller.snapshot.experiment.predict)
        is_idle = line.is_hint or line.progress is not None
        self._is_folded = self.controller.is_presented and has_prediction and is_idle
        line = Line("") if self._is_folded else line
        if line == self._shown:
            return
        self._shown = line
        if line.progress is None:
            self._ticker.stop()
        else:
            self._ticker.start()
        self.text.setText(line.text)
        self.text.setToolTip(tip(line.text))
        self.progress.setVisible(line.progress is not None)
        self.progress.setRange(0, 100 if line.progress else 0)
        self.progress.setValue(line.progress or 0)
        for button, words in ((self.dismiss, line.dismiss), (self.fix, line.fix), (self.next, line.turn)):
            button.setVisible(bool(words))
            button.setText(words)
        self.others.setVisible(line.has_attempts)
        self.insist.setVisible(line.can_try)
        self.reveal.setVisible(line.can_reveal)
        self._fit()
        symbol = icon("warning", theme.colours.text) if line.mood else icon("info", theme.colours.faint)
        self.symbol.setPixmap(symbol.pixmap(px(16)))
        if self.property("mood") != line.mood:
            self.setProperty("mood", line.mood)
            self.style().polish(self)
            self.update()


def _is_at_best_step(snapshot: Snapshot) -> bool:
    return snapshot.experiment.training.keep_best and snapshot.step == best_step(snapshot.history.curve)


def _when(snapshot: Snapshot) -> str:
    """Advice is about how a run ends, which may not be what is on screen."""
    training = snapshot.experiment.training
    if snapshot.step < snapshot.end and _is_at_best_step(snapshot):
        return f"Rewound to step {snapshot.step:,}, where the validation loss is lowest. "
    is_over = snapshot.diverged or snapshot.step >= training.steps or training.stop_below is not None
    return "" if is_over else "Looking ahead: "


def _has_trained_since(snapshot: Snapshot, message: Message) -> bool:
    return snapshot.step > (message.step if snapshot.edition == message.edition else 0)


def _hint(snapshot: Snapshot, is_presented: bool) -> str:
    lesson = snapshot.lesson
    if snapshot.dataset.is_empty:
        return "Click in the plot to draw some points, and then press Space to train."
    if snapshot.diverged:
        return "Training has stopped, because the loss is no longer a finite number."
    if snapshot.instant:
        return "Instant mode: change anything, and see the finished run."
    if snapshot.playing:
        return "Training. Space pauses."
    if _is_at_best_step(snapshot):
        return "This is the best step: the validation loss is lowest here."
    if snapshot.step < snapshot.end:
        return "Rewound. Play goes forward again; a change branches off from here."
    if snapshot.is_authoring:
        return (
            "You are editing this lesson. F2 changes the scene, and the Lessons menu adds, moves and removes."
        )
    if lesson and lesson.scene.experiment.is_exercise and not is_presented:
        if snapshot.end:
            onward = " › goes to the next scene." if lesson.current + 1 < len(lesson.scenes) else ""
            return "Try again as often as you like: Play starts afresh once a run has ended." + onward
        return "Change what you think will help, and press Play."
    if lesson and not snapshot.end and "step_through" in (snapshot.experiment.view.views or ()):
        return "Page Down goes through the stages, and then plays."
    if lesson and not snapshot.end:
        return "Page Down plays this scene."
    if lesson and lesson.current + 1 < len(lesson.scenes):
        return "Page Down goes to the next scene."
    if lesson:
        return f"That was the last scene. {keys.name('gallery')} opens the gallery."
    if snapshot.step:
        return "Drag along the loss curve to rewind, or press Space to train on."
    return "Press Space to train."
