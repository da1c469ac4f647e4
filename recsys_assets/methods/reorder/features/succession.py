"""Which items follow and replace each other, over all users' consecutive orders."""

from collections.abc import Iterable

from scipy.sparse import csr_array, vstack

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.reorder.history import History

MOST_FROM_ONE_ORDER = 100  # or one wholesale order would cost its size squared
LINES_PER_SUPPORT = 2_000_000  # a large log has more rare pairs than fit in memory
LEAST_RETURNS = 10
RATIOS = ("follow_ratio", "comeback_ratio")


def item_pairs(histories: Iterable[History], items: int) -> Columns:
    steps = [_steps(history, items) for history in histories]
    first, second, gone, came, back, left = (
        vstack(parts, "csr") for parts in zip(*steps, strict=True)
    )
    del steps
    follows = sparse.product(first.T.tocsr(), second, least=1 + first.nnz // LINES_PER_SUPPORT)
    follows.data /= segments.counts(first.indices, items)[sparse.row_numbers(follows)]
    returns = sparse.product(back.T.tocsr(), left, least=LEAST_RETURNS)
    swaps = sparse.product(gone.T.tocsr(), came, least=LEAST_RETURNS)
    returns.data /= sparse.values_at(swaps, sparse.row_numbers(returns), returns.indices)
    return sparse.side_by_side("item", "other_item", follow_ratio=follows, comeback_ratio=returns)


def lookups(pairs: Columns, items: int) -> dict[str, csr_array]:
    shape = (items, items)
    return {
        n: sparse.prune(sparse.matrix(pairs["item"], pairs["other_item"], pairs[n], shape))
        for n in RATIOS
    }


def _steps(history: History, items: int) -> list[csr_array]:
    """Matrices with a row for each order A, about it and the user's next orders B and C."""
    taken = history.line("position") <= MOST_FROM_ONE_ORDER
    number, to_next = history.line("order_number"), history.orders_to_next

    def lines(marked: Array, orders_after: int) -> csr_array:
        marked = marked & taken
        shape = (len(history.orders["user"]), items)
        return sparse.matrix(
            history.order_of_line[marked] - orders_after, history.line("item")[marked], 1, shape
        )

    gone = (history.back >= 3) & (to_next != 1)
    came = (history.back >= 2) & (number >= 2) & (history.gap_orders != 1)
    return [
        lines(history.back >= 2, 0),  # in A
        lines(number >= 2, 1),  # in B
        lines(gone, 0),  # in A, not in B
        lines(came, 1),  # in B, not in A
        lines(gone & (to_next == 2), 0),  # and in C again
        lines(came & (to_next != 1), 1),  # and not in C
    ]
