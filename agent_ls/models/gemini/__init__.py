"""The Gemini back end: the only place that imports google-genai."""
