CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name VARCHAR NOT NULL,
    country VARCHAR NOT NULL,
    segment VARCHAR NOT NULL,
    signed_up DATE NOT NULL
);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name VARCHAR NOT NULL,
    category VARCHAR NOT NULL,
    price DECIMAL(8, 2) NOT NULL
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    ordered_on DATE NOT NULL,
    status VARCHAR NOT NULL,
    shipped_on DATE
);
CREATE TABLE order_items (
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL,
    unit_price DECIMAL(8, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

INSERT INTO customers
SELECT i, format('Customer {:03d}', i),
    ['US', 'US', 'US', 'DE', 'DE', 'GB', 'FR', 'JP', 'BR', 'IN', 'US'][1 + i * 7 % 11],
    ['consumer', 'consumer', 'consumer', 'cafe', 'office'][1 + i * 3 % 5],
    DATE '2024-01-01' + (i * 37 % 365)::INTEGER
FROM range(1, 201) AS numbers (i);

INSERT INTO products VALUES
    (1, 'House blend, 250 g', 'coffee', 8.50), (2, 'House blend, 1 kg', 'coffee', 28.00),
    (3, 'Single origin, 250 g', 'coffee', 12.90), (4, 'Decaf, 250 g', 'coffee', 9.20),
    (5, 'Green tea, 100 g', 'tea', 7.40), (6, 'Black tea, 100 g', 'tea', 5.90),
    (7, 'Herbal tea, 100 g', 'tea', 4.80), (8, 'Hand grinder', 'equipment', 64.00),
    (9, 'Kettle', 'equipment', 49.00), (10, 'Dripper', 'equipment', 21.50),
    (11, 'Paper filters', 'accessories', 4.20), (12, 'Mug', 'accessories', 11.00),
    (13, 'Storage tin', 'accessories', 9.50);

INSERT INTO orders
SELECT i, 1 + i * i % 1009 % 200, day, status, CASE WHEN status IN ('shipped', 'returned') THEN day + (1 + i % 4)::INTEGER END
FROM (
    SELECT i, DATE '2025-01-01' + (sqrt(i / 2000) * 364)::INTEGER AS day,
        CASE WHEN i > 1960 THEN 'open' WHEN i % 23 = 0 THEN 'cancelled' WHEN i % 31 = 0 THEN 'returned' ELSE 'shipped' END AS status
    FROM range(1, 2001) AS numbers (i)
);

INSERT INTO order_items
SELECT orders.id, products.id, 1 + (orders.id + line) * 7 % 11 // 4, price * CASE WHEN month(ordered_on) = 11 THEN 0.8 ELSE 1 END
FROM orders, range(3) AS lines (line), products
WHERE line <= orders.id % 3 AND products.id = 1 + (orders.id * orders.id % 101 + line * 5) % 13;

CREATE VIEW revenue AS
SELECT ordered_on, country, category, quantity * unit_price AS amount
FROM order_items
JOIN orders ON orders.id = order_id
JOIN customers ON customers.id = customer_id
JOIN products ON products.id = product_id
WHERE status = 'shipped';

COMMENT ON TABLE customers IS 'Who buys from the shop. All of the data is generated.';
COMMENT ON TABLE products IS 'What the shop sells.';
COMMENT ON TABLE orders IS 'One row an order, placed in 2025.';
COMMENT ON TABLE order_items IS 'The lines of each order.';
COMMENT ON VIEW revenue IS 'One row a shipped order line, in US dollars.';
COMMENT ON COLUMN customers.country IS 'ISO 3166 two-letter code.';
COMMENT ON COLUMN products.price IS 'List price in US dollars.';
COMMENT ON COLUMN orders.status IS 'open, shipped, returned or cancelled.';
COMMENT ON COLUMN order_items.unit_price IS 'Price paid in US dollars, after any discount.';
