"""The bottom bar: an error, work in progress, a notice, or why the network is not learning."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from nnviz.analysis.diagnosis import SteadyDiagnosis
from nnviz.analysis.findings import Finding
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import label, row, sized, tip, yielding
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.theme import px
from nnviz.gui.kit.widgets import Button, Tool
from nnviz.gui.link.controller import Controller, Part
from nnviz.session.session import Session
from nnviz.session.snapshot import Probe, Snapshot

NOTICE_MILLISECONDS = 6000


class StatusBar(Part):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.setObjectName("status")
        self.setFixedHeight(px(40))
        self._diagnosis = SteadyDiagnosis()
        self._findings = list[Finding]()
        self._turn = 0
        self._message: tuple[str, bool] | None = None  # and whether it is an error
        self._message_place = (0, 0, 0)
        self._state: tuple[object, ...] = ()
        self.symbol = label()
        self.text = yielding(label(wrap=True))
        self.progress = sized(QProgressBar(), 160)
        self.text.setAccessibleName("Status")
        self.progress.setAccessibleName("Progress")
        self.progress.setTextVisible(False)
        self.fix = Button(
            "Fix",
            self.apply_fix,
            "Make this one change and start again (Ctrl+Enter). Undo brings the run back.",
            primary=True,
        )
        self.next = Tool("Next finding", self._next_finding)
        self.dismiss = Tool("Cancel", self.cancel)
        widgets = (self.symbol, self.text, self.progress, self.next, self.fix, self.dismiss)
        self.setLayout(row(*widgets, spacing=8, margin=(14, 2, 10, 2), grow=self.text))
        self._expiry, self._ticker = (
            QTimer(self, singleShot=True, interval=ms) for ms in (NOTICE_MILLISECONDS, 100)
        )
        self._expiry.timeout.connect(self.cancel)
        self._ticker.timeout.connect(self.refresh)
        controller.noticed.connect(self._notice)
        controller.busy_changed.connect(self.refresh)

    def probes(self) -> dict[str, Probe]:
        diagnosis = self._diagnosis
        return {"findings": lambda session: diagnosis(session.run, session.until is not None)}

    def present(self, snapshot: Snapshot) -> None:
        self._findings = snapshot.answers.get("findings", [])
        serial, *place = self._message_place
        if (
            self._message
            and self._message[1]
            and snapshot.serial > serial
            and place != [snapshot.identity, snapshot.revision]
        ):
            self._message = None  # an edit has gone through since, so the user has moved on
        self.refresh()

    def _notice(self, message: str, is_error: bool) -> None:
        snapshot = self.controller.snapshot
        self._message = " ".join(message.split()), is_error
        self._message_place = self.controller.worker.serial, snapshot.identity, snapshot.revision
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
        return self._findings[self._turn % len(self._findings)] if self._findings else None

    def _next_finding(self) -> None:
        self._turn += 1
        self.refresh()

    def apply_fix(self) -> None:
        diagnosed = self.controller.snapshot.experiment
        if self.finding and (fix := self.finding.fix):

            def command(session: Session) -> None:
                if session.run.experiment == diagnosed:  # or it would undo an edit that is on its way
                    session.restart(fix)
                    if session.instant:
                        session.finish()
                    else:
                        session.play()

            self._turn = 0
            self.controller.send(command)

    def refresh(self) -> None:
        snapshot = self.controller.snapshot
        finding = self.finding
        job = next((job for job in self.controller.jobs.running.values() if job.label), None)
        mood = ""
        progress = None
        dismiss = ""
        fix = ""
        if self._message and (self._message[1] or not job):
            text = self._message[0]
            mood = "error" * self._message[1]
            dismiss = "Dismiss"
        elif job:
            self._message = None
            self._expiry.stop()
            self._ticker.start()
            text = job.label
            progress = round(100 * job.share)
            dismiss = "Cancel"
        elif self.controller.compiling and not snapshot.ready:
            text = "Compiling the kernel for this computer. This happens only once; carry on designing."
            progress = 0
        elif finding:
            text = finding.message
            mood = "finding"
            fix = finding.action if finding.fix else ""
        else:
            text = _hint(snapshot)
        count = len(self._findings)
        turn = f"{self._turn % count + 1} of {count} ›" if mood == "finding" and count > 1 else ""
        if (state := (text, mood, progress, dismiss, fix, turn)) == self._state:
            return
        self._state = state
        self.text.setText(text)
        self.text.setToolTip(tip(text))
        self.progress.setVisible(progress is not None)
        self.progress.setRange(0, 100 if progress else 0)
        self.progress.setValue(progress or 0)
        for button, words in ((self.dismiss, dismiss), (self.fix, fix), (self.next, turn)):
            button.setVisible(bool(words))
            button.setText(words)
        symbol = icon("warning", theme.colours.text) if mood else icon("info", theme.colours.faint)
        self.symbol.setPixmap(symbol.pixmap(px(16)))
        if self.property("mood") != mood:
            self.setProperty("mood", mood)
            self.style().polish(self)
            self.update()


def _hint(snapshot: Snapshot) -> str:
    if snapshot.instant:
        return "Instant mode: change anything, and see the finished run."
    if snapshot.playing:
        return "Training. Space pauses."
    if snapshot.lesson and not snapshot.end:
        return "Page Down plays this scene."
    if snapshot.lesson and snapshot.step == snapshot.end:
        is_last = snapshot.lesson.current + 1 == len(snapshot.lesson.scenes)
        return (
            "That was the last scene. Ctrl+L opens the gallery."
            if is_last
            else "Page Down goes to the next scene."
        )
    if snapshot.step < snapshot.end:
        return "Rewound. Play goes forward again; a change branches off from here."
    return (
        "Drag along the loss curve to rewind, or press Space to train on."
        if snapshot.step
        else "Press Space to train."
    )
