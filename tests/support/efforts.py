"""What effort the front ends' choices led to."""


def efforts_sent(gemini):
    """The effort of each request that a FakeGemini got, or None for a request without one."""
    configs = (request.body["generationConfig"]["thinkingConfig"] for request in gemini.requests)
    return [level.lower() if (level := c.get("thinkingLevel")) else None for c in configs]
