-- The first and last day that have spend.
SELECT MIN(conversion_date) AS first_day, MAX(conversion_date) AS last_day FROM {{ ref('attribution') }} WHERE spend != 0
