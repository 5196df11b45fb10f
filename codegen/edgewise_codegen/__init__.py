"""Read graph modules as text and edit them, without running them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgewise_codegen.document import Applied, ChangedOnDisk, Document, MergeConflict
    from edgewise_codegen.edits.kinds import (
        AddJoin,
        AddKey,
        AddLabel,
        AddNode,
        AddPrompt,
        AddRouter,
        Batch,
        Connect,
        Disconnect,
        Duplicate,
        EdgeToRouter,
        Edit,
        EditRefused,
        Extract,
        GotoToEdge,
        GraphEdit,
        Inline,
        InsertNode,
        Paste,
        Reconnect,
        RemoveKey,
        RemoveLabel,
        RemoveNode,
        RemoveRouter,
        RenameKey,
        RenameLabel,
        RenameNode,
        RenameRouter,
        RenameWrite,
        RouterToEdge,
        SetDefer,
        SetKeyType,
        SetLiteral,
        SetReducer,
        SetRetry,
        SetTimeout,
        SplitJoin,
    )
    from edgewise_codegen.edits.settings import Settings

# All are loaded on first use, so that commands which only read do not pay for editing.
_HOMES = {
    **dict.fromkeys(("Applied", "ChangedOnDisk", "Document", "MergeConflict"), "document"),
    "Settings": "edits.settings",
}

__all__ = [
    "AddJoin",
    "AddKey",
    "AddLabel",
    "AddNode",
    "AddPrompt",
    "AddRouter",
    "Applied",
    "Batch",
    "ChangedOnDisk",
    "Connect",
    "Disconnect",
    "Document",
    "Duplicate",
    "EdgeToRouter",
    "Edit",
    "EditRefused",
    "Extract",
    "GotoToEdge",
    "GraphEdit",
    "Inline",
    "InsertNode",
    "MergeConflict",
    "Paste",
    "Reconnect",
    "RemoveKey",
    "RemoveLabel",
    "RemoveNode",
    "RemoveRouter",
    "RenameKey",
    "RenameLabel",
    "RenameNode",
    "RenameRouter",
    "RenameWrite",
    "RouterToEdge",
    "SetDefer",
    "SetKeyType",
    "SetLiteral",
    "SetReducer",
    "SetRetry",
    "SetTimeout",
    "Settings",
    "SplitJoin",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'edits.kinds')}"), name)
