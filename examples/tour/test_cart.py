import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_a_small_order_pays_shipping(self) -> None:
        self.assertEqual(total([1000]), 1499)

    def test_a_discounted_order_of_fifty_ships_free(self) -> None:
        self.assertEqual(total([6000, 4000], discount_percent=50), 5000)
