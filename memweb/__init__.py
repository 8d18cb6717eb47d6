"""The doors: settings, embedded database, commands, pages, HTTP API and MCP."""
