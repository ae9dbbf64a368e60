"""Model back ends. Each turns a Request into a Reply, and knows nothing of hooks or tools."""
