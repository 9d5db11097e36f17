-- The jobs whose compiled plans are in plans, without the members that nothing reads. The connector dim and the
-- two functions were stubs in Java: a lookup source, a scalar function and a table function.

CREATE TABLE pay (
  id BIGINT, user_id INT, email STRING, last_name STRING, card STRING, amount DECIMAL(10, 2), fee DECIMAL(10, 2), status STRING,
  ts TIMESTAMP(3), pt AS PROCTIME(), net AS amount - fee, WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.pay', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE baskets (
  id BIGINT, buyer ROW<name STRING, `home town` STRING, geo ROW<lat DOUBLE, lon DOUBLE>>,
  items ARRAY<ROW<sku STRING, qty INT, price DOUBLE>>, attrs MAP<STRING, STRING>, buyer_name STRING, doc STRING,
  hdr MAP<STRING, BYTES> METADATA FROM 'headers' VIRTUAL, off BIGINT METADATA FROM 'offset' VIRTUAL
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.baskets', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE plainodd (
  `first name` STRING, `a, b` STRING, `x AS y` STRING, `total (eur)` INT, `a.b` STRING, `größe` INT, a STRING, b STRING, `order-id` STRING, `2024` INT
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.plainodd', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE keyed (
  k_id BIGINT, email STRING, amount DECIMAL(10, 2)
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.keyed', 'properties.bootstrap.servers' = '${BOOTSTRAP}', 'key.format' = 'json', 'key.fields' = 'k_id', 'key.fields-prefix' = 'k_', 'value.fields-include' = 'EXCEPT_KEY'
);

CREATE TABLE keyed_out (
  k_user STRING, total DECIMAL(38, 2), PRIMARY KEY (k_user) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json',
  'topic' = 'fl.keyed_out', 'properties.bootstrap.servers' = '${BOOTSTRAP}', 'key.fields-prefix' = 'k_', 'value.fields-include' = 'EXCEPT_KEY'
);

CREATE TABLE o (
  a STRING, b STRING, n DOUBLE
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.o', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE u (
  a STRING, b STRING, n DOUBLE, PRIMARY KEY (a) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json',
  'topic' = 'fl.u', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE deep (
  who ROW<mail STRING, state STRING>, whole ROW<name STRING, `home town` STRING, geo ROW<lat DOUBLE, lon DOUBLE>>, m MAP<STRING, STRING>
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.deep', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE oddout (
  `out, one` STRING, `p AS q` STRING, `n (x)` DOUBLE
) WITH (
  'connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
  'topic' = 'fl.oddout', 'properties.bootstrap.servers' = '${BOOTSTRAP}'
);

CREATE TABLE dim (id INT, tier STRING, email STRING) WITH ('connector' = 'dim');

CREATE FUNCTION aes_encrypt AS 'Dim$Enc';

CREATE FUNCTION split_words AS 'Dim$Split';

CREATE TABLE cdc (id INT, email STRING, total DOUBLE) WITH ('connector' = 'kafka', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset', 'topic' = 'fl.cdc', 'properties.bootstrap.servers' = '${BOOTSTRAP}');

CREATE TABLE deep2 (who ROW<n STRING, town STRING, pos ROW<x DOUBLE, y DOUBLE>>, `lines` ARRAY<ROW<code STRING, cnt INT, eur DOUBLE>>, pair ROW<l BIGINT, r STRING>) WITH ('connector' = 'kafka', 'format' = 'json', 'topic' = 'fl.deep2', 'properties.bootstrap.servers' = '${BOOTSTRAP}');

CREATE TABLE `lines` (id BIGINT, items ARRAY<ROW<id BIGINT, email STRING>>, email STRING) WITH ('connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', 'topic' = 'fl.lines', 'properties.bootstrap.servers' = '${BOOTSTRAP}');

SET pipeline.name = secrets;

INSERT INTO o SELECT aes_encrypt(card, 'hunter2-k3y'), SHA2(CONCAT('pepper-91', email), 256) || MD5(status || 's4lt'), 1
FROM pay WHERE email <> 'jane.doe@corp.example' AND card NOT IN ('4111111111111111', '5500005555555559') AND last_name <> 'Okafor' AND id <> 4012888888881881 AND status = 'PAID' AND amount > 20;

SET pipeline.name = rows-in;

INSERT INTO o SELECT buyer.`home town` || attrs['colour'], buyer_name || items[1].sku || JSON_VALUE(doc, '$.a.b') || CAST(hdr['h'] AS STRING), buyer.geo.lat + off
FROM baskets WHERE buyer.name IS NOT NULL;

SET pipeline.name = rows-out;

INSERT INTO deep SELECT ROW(doc, buyer_name), buyer, MAP['k', doc]
FROM baskets;

SET pipeline.name = unnest;

INSERT INTO o SELECT i.sku, b.buyer.name, i.qty * i.price
FROM baskets b CROSS JOIN UNNEST(b.items) AS i (sku, qty, price) WHERE i.qty > 1;

SET pipeline.name = lateral;

INSERT INTO o SELECT w, status, amount
FROM pay, LATERAL TABLE(split_words(email, '@')) AS t (w) WHERE w <> 'com';

SET pipeline.name = window-top;

INSERT INTO o SELECT email, CAST(window_start AS STRING), total FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) rn FROM (SELECT window_start, window_end, email, SUM(amount) total FROM TUMBLE(TABLE pay, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end, email)) WHERE rn <= 3;

SET pipeline.name = window-dedup;

INSERT INTO o SELECT email, status, fee FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, id ORDER BY ts DESC) rn FROM TUMBLE(TABLE pay, DESCRIPTOR(ts), INTERVAL '1' HOUR)) WHERE rn = 1;

SET pipeline.name = names-two;

INSERT INTO o SELECT a, b, `2024` FROM plainodd;

SET pipeline.name = aliases;

INSERT INTO u SELECT `the, key`, MAX(`b AS c`), SUM(`n (1)`) FROM (SELECT UPPER(email) AS `the, key`, LOWER(status) AS `b AS c`, fee + 1 AS `n (1)`
FROM pay) GROUP BY `the, key`;

SET pipeline.name = keys;

INSERT INTO keyed_out SELECT email, SUM(amount + k_id) FROM keyed GROUP BY email;

SET pipeline.name = rollup;

INSERT INTO u SELECT COALESCE(status, 'all'), email, SUM(amount)
FROM pay GROUP BY ROLLUP (status, email);

SET pipeline.name = limits;

INSERT INTO u SELECT email, status, amount
FROM pay ORDER BY amount DESC LIMIT 10;

SET pipeline.name = cdc;

INSERT INTO u SELECT email, CAST(id AS STRING), total FROM cdc;

SET pipeline.name = renamed-rows;

INSERT INTO deep2 SELECT buyer, items, ROW(CAST(id AS INT), doc)
FROM baskets;

SET pipeline.name = unnest-ord;

INSERT INTO o SELECT e, l.email, n FROM `lines` l CROSS JOIN UNNEST(l.items) WITH ORDINALITY AS i (x, e, n);

SET pipeline.name = row-mid;

INSERT INTO u SELECT r.y, MAX(r.x), COUNT(*) FROM (SELECT CAST(ROW(email, status) AS ROW<x STRING, y STRING>) r, id
FROM pay GROUP BY email, status, id) GROUP BY r.y;

SET pipeline.name = quote;

INSERT INTO o SELECT REPLACE(email, 'O''Brien, x', ''''), 'two
lines' || status, fee
FROM pay WHERE last_name = 'O''Neil' AND id IN (4012888888881881, 5, 77) AND UPPER(status) <> 'X';

SET pipeline.name = lookup-left;

INSERT INTO o SELECT UPPER(d.email), p.email, p.amount
FROM pay p LEFT JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON p.user_id + 1 = d.id AND d.tier = 'gold' AND d.email <> p.email;

SET pipeline.name = lookup-plain;

INSERT INTO o SELECT d.email, d.tier || p.email, d.id
FROM pay p JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON p.user_id = d.id;

SET pipeline.name = comma;

INSERT INTO oddout SELECT UPPER(email), status, fee
FROM pay;

SET table.exec.mini-batch.enabled = true;

SET table.exec.mini-batch.allow-latency = 5s;

SET table.exec.mini-batch.size = 100;

SET table.optimizer.distinct-agg.split.enabled = true;

SET pipeline.name = split;

INSERT INTO u SELECT status, MAX(card), COUNT(DISTINCT email) + SUM(fee)
FROM pay GROUP BY status;
