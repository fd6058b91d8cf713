"""A memory as tools, for any client that does function calling."""

from yoriai.interfaces.tools.toolbox import Toolbox

__all__ = ["Toolbox"]
