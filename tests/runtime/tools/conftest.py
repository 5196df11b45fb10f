from tests.tool_projects import http_servers, project

__all__ = ["http_servers", "project"]
