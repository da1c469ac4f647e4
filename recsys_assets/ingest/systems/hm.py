"""The files of Kaggle's H&M competition. A repeated row is another unit."""

from recsys_assets.ingest.systems.system import Layout, System

SYSTEM = System(
    "H&M",
    (Layout("purchases", "t_dat article_id"),),
    kaggle_file="transactions_train",
    names={
        "date": "t_dat",
        "name": "prod_name",
        "category": "product_type_name",
        "department": "section_name",
    },
)
