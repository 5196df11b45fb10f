"""What a screen reader says about parts that have no widget of their own."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QAccessibleEvent
from PySide6.QtWidgets import QWidget


def speak_for(widget: QWidget, text: str) -> None:
    """Say what is now chosen in `widget`.

    Orca follows a tab that is turned to, and then passes over the widget that kept the focus.
    """
    if QAccessible.isActive() and widget.hasFocus():
        QAccessible.updateAccessibility(QAccessibleEvent(widget, QAccessible.Event.Focus))
    widget.setAccessibleDescription(text)
    announce(widget, text)


def announce(widget: QWidget, text: str) -> None:
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
