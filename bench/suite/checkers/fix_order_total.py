from support import library

library("src/order.mjs", [
    ('total([{ cents: 100, quantity: 3 }])', '$7.50'),
    ('total([{ cents: 255, quantity: 1 }])', '$7.05'),
    ('total([{ cents: 2500, quantity: 2 }])', '$50.00'),
    ('total([{ cents: 4999, quantity: 1 }])', '$54.49'),
    ('total([{ cents: 3000, quantity: 2 }, { cents: 3, quantity: 3 }])', '$60.09'),
])
