from tests.editor.window.user import user, user_of

__all__ = ["user", "user_of"]
