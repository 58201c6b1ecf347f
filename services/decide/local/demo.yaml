# Each simulated agent, and the question that it asks.
- agent: shop/migrator
  project: shop
  question: Drop the legacy orders table?
  kind: destructive
  urgency: high
  approve: [1]
  blockers: [shop-311, shop-312]
  options: ["Drop it: Frees 38 GB. The last backup is from 02:00 UTC", "Keep it: Look again next month"]
  context: |
    All 4.2 million rows are copied to `orders_v2`, and the checksums agree.

    ```sql
    DROP TABLE orders_legacy;
    ```
- agent: shop/backend
  project: shop
  question: Which auth approach for the storefront API?
  recommend: 1
  urgency: high
  blockers: [shop-201, shop-202, shop-203, shop-207]
  options:
    - "JWT tokens: Stateless and scales out. Needs refresh logic"
    - "Session cookies: Simpler. Needs a session store"
    - "API keys: Right for services, wrong for people"
  context: |
    The frontend is a single-page app with about **1,000 users**. With tokens, the middleware becomes:

    ```diff
    @@ api/middleware.py
    -    user = sessions.load(request.cookies["sid"])
    +    user = verify(request.headers["Authorization"])
         return await handler(request, user)
    ```
- agent: search/indexer
  project: search
  question: Which log format for the indexer?
  recommend: 1
  low_risk: true
  deadline: 10m
  options: ["JSON: The collector parses it", "logfmt: Easier to read by eye"]
- agent: search/ranker
  project: search
  question: Roll the new ranking out to 10% of traffic?
  kind: confirmation
  approve: [1]
  recommend: 1
  blockers: [search-88]
  options: ["Roll out: Can be turned off with one flag", "Not yet"]
  context: |
    | Measure | Now | New |
    |---|---|---|
    | Clicks on the first result | 41% | 46% |
    | p99 latency | 120 ms | 135 ms |
- agent: docs/writer
  project: docs
  question: Which guides should be translated first?
  multiple: true
  urgency: low
  options: [Quick start, Deployment, API reference]
- agent: shop/claude-code
  project: shop
  task: Fix the rounding of discounts in the cart
  action:
    tool: Bash
    args: {command: npm test -- cart && git push origin fix-discounts}
  context: The fix is committed. I will run the cart's tests, and push the branch if they pass.
- agent: shop/support
  project: shop
  action:
    tool: refund
    args: {order: A-17, amount: 5000, currency: EUR}
    schema:
      properties:
        amount: {type: integer, minimum: 1, description: In euros}
        currency: {enum: [EUR, USD]}
  context: The customer paid 50 euros, and says that the parcel never came.
