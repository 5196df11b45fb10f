from tests.model_server import model

__all__ = ["model"]
