library: h11
party: Client
sources: [h11]
# A request that h11 refuses gets a response, so the harness refuses nothing.
rejects: []
reading: ["h11/*"]
