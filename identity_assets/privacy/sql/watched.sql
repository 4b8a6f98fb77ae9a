-- The traces that hold a watched ID.
SELECT {{ columns }}
FROM {{ traces }} AS trace
LEFT JOIN {{ watched }} AS as_user ON as_user.id_hash = trace.user_hash
LEFT JOIN {{ watched }} AS as_device ON as_device.id_hash = trace.device_hash
LEFT JOIN (
  SELECT DISTINCT link_hashes AS id_hash
  FROM (SELECT DISTINCT link_hashes FROM {{ traces }})
  CROSS JOIN UNNEST(SPLIT(link_hashes, ',')) AS link_hash
  JOIN {{ watched }} AS watched ON watched.id_hash = link_hash
) AS as_link ON as_link.id_hash = trace.link_hashes
WHERE COALESCE(as_user.id_hash, as_device.id_hash, as_link.id_hash) IS NOT NULL
