{{ config(materialized='table') }}

SELECT customer_id, device_count
FROM {{ source('shop', 'customer_360') }}
WHERE device_count > 1
