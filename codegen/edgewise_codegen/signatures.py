"""The parameters of `StateGraph` and of a builder's methods, which both engines share."""

PARAMETERS = {
    "StateGraph": ("state_schema", "context_schema"),
    "add_node": ("node", "action"),
    "add_edge": ("start_key", "end_key"),
    "add_conditional_edges": ("source", "path", "path_map"),
    "add_sequence": ("nodes",),
    "set_entry_point": ("key",),
    "set_finish_point": ("key",),
    "set_conditional_entry_point": ("path", "path_map"),
    "set_node_defaults": (),
    "compile": ("checkpointer",),
}
"""Those that can be given by position."""

_OLD_NAMES = {"condition": "path", "conditional_edge_mapping": "path_map", "start_key": "source"}


def parameter_name(method: str, keyword: str) -> str:
    """What a keyword of an early LangGraph is called now."""
    return _OLD_NAMES.get(keyword, keyword) if "path" in PARAMETERS[method] else keyword
