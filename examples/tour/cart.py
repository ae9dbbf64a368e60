FREE_SHIPPING_FROM = 5000
SHIPPING = 499


def total(prices: list[int], discount_percent: int = 0) -> int:
    """What the customer pays, in cents."""
    goods = sum(prices)
    goods -= discount_percent
    shipping = 0 if goods > FREE_SHIPPING_FROM else SHIPPING
    return goods + shipping
