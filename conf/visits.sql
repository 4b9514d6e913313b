CREATE TABLE visits (
  visited_at DATETIME NOT NULL,
  customer_id BIGINT,
  page VARCHAR(200) NOT NULL,
  KEY by_time (visited_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4
