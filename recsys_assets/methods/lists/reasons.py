"""Why an item is in a list, in words that a customer may read."""

from enum import IntEnum


class Reason(IntEnum):
    TRENDING = 0
    BEST_SELLER = 1
    BOUGHT = 2
    TOGETHER = 3
    SIMILAR = 4
    VARIANT = 5
    SEGMENT = 6


WORDS = {
    Reason.TRENDING: "Trending now",
    Reason.BEST_SELLER: "A current best seller",
    Reason.BOUGHT: "You bought this before",
    Reason.TOGETHER: "Often bought with your purchases",
    Reason.SIMILAR: "Bought by customers like you",
    Reason.VARIANT: "A variant of something you bought",
    Reason.SEGMENT: "Popular in your customer group",
}
