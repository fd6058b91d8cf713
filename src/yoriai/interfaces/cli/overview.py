"""What `yoriai --help` lists. It is written out, so that printing it loads nothing."""

EVERYDAY = {
    "demo": "Watch three agents share a temporary store.",
    "add": "Store one memory.",
    "import": "Import a file or a folder.",
    "search": "Find the memories that best answer a question.",
    "ask": "Answer a question from memory, with its sources.",
    "context": "Build a block of memories for a prompt.",
    "erase": "Erase a memory, with all that was derived from it.",
    "mcp": "Serve the memory as MCP tools.",
    "serve": "Serve the HTTP API, MCP and the console.",
}

OTHERS = {
    "Memories": "get entries count revise history changes add-many",
    "Tiers": "working sessions archive unarchive",
    "Knowledge": "facts entities graph extract conflicts supersede branch",
    "Learning": "feedback queries insights replay experiments",
    "Review": "admission pending verify reject verdicts",
    "Upkeep": "stats doctor consolidate consolidations retention maintain importance due-for-review",
    "Erasure": "erase-entity erase-queries erase-tenant purge scrub",
    "Copies": "backup restore export export-rows import-rows merge-rows move-tenant",
    "Settings": "settings configure reembed tenants tokens",
}

NAMES = [*EVERYDAY, *(name for names in OTHERS.values() for name in names.split())]

GROUPS = {
    "admission": "What the tenant asks of new memories.",
    "consolidations": "Past consolidations, and automatic ones.",
    "entities": "Who is who: names, aliases, properties and merges.",
    "experiments": "A/B tests of whether memory helps.",
    "facts": "What is true of whom, and when.",
    "graph": "Walks over facts, and exports of the graph.",
    "insights": "The links between memories that `ask` has found.",
    "queries": "The query log, and what it adds up to.",
    "retention": "How long the tenant keeps memories.",
    "sessions": "Short-term memory, which ends with its session.",
    "tenants": "The tenants of this store.",
    "tokens": "Who may use the server.",
    "working": "The agent's scratchpad, which leads every context block.",
}
