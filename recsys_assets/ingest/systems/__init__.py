"""The shop systems whose exports need no settings. Each is one module and one entry here."""

from recsys_assets.ingest.systems import (
    amazon,
    etsy,
    hm,
    magento,
    online_retail,
    shopify,
    square,
    woocommerce,
)

SYSTEMS = {
    module.SYSTEM.name: module.SYSTEM
    for module in (shopify, woocommerce, magento, square, etsy, amazon, online_retail, hm)
}
