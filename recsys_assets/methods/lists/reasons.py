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
    NEW_ARRIVAL = 7
    CATEGORY = 8
    DUE = 9


WORDS = {
    Reason.TRENDING: "Trending now",
    Reason.BEST_SELLER: "A current best seller",
    Reason.BOUGHT: "You bought this before",
    Reason.TOGETHER: "Often bought with your purchases",
    Reason.SIMILAR: "Bought by customers like you",
    Reason.VARIANT: "A variant of something you bought",
    Reason.SEGMENT: "Popular in your customer group",
    Reason.NEW_ARRIVAL: "New, and like what you buy",
    Reason.CATEGORY: "Popular in a category that you buy",
    Reason.DUE: "Time to buy this again",
}
