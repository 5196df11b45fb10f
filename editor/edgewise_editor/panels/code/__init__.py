"""The code pane: an editor for the open module that follows the selection."""
