-- The Markov chain's credit by channel.
SELECT channel, conversions, revenue FROM {{ ref('markov_attribution') }}
