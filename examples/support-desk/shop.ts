import Database from 'better-sqlite3';

export interface Order {
  id: string;
  item: string;
  price: number;
  status: string;
  refunded: number;
}

const TABLES = `
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, customer TEXT, item TEXT, price INTEGER, status TEXT);
  CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, order_id TEXT REFERENCES orders, amount INTEGER);
  INSERT OR IGNORE INTO orders VALUES
    ('A1', 'ada', 'Kettle', 40, 'delivered'),
    ('A2', 'ada', 'Espresso machine', 250, 'delivered'),
    ('B1', 'bob', 'Toaster', 60, 'on its way');
`;

/** Orders and refunds. Every method takes the customer, so that nobody reaches another's orders. */
export class Shop {
  readonly db: Database.Database;

  constructor(file: string) {
    this.db = new Database(file);
    this.db.exec(TABLES);
  }

  find(customer: string, id: string): Order | undefined {
    return this.db
      .prepare<[string, string], Order>(
        `SELECT id, item, price, status, (SELECT total(amount) FROM refunds WHERE order_id = id) AS refunded
         FROM orders WHERE customer = ? AND id = ?`,
      )
      .get(customer, id);
  }

  order(customer: string, id: string): Order {
    const order = this.find(customer, id);
    if (!order) throw new Error(`This customer has no order "${id}".`);
    return order;
  }

  /** Pays once for each `key`, so that a crash between paying and saving the ticket cannot pay twice. */
  refund(customer: string, id: string, amount: number, key: string): void {
    const pay = this.db.transaction(() => {
      if (this.db.prepare('SELECT 1 FROM refunds WHERE key = ?').get(key)) return;
      const { price, refunded } = this.order(customer, id);
      if (amount > price - refunded) throw new Error(`Only $${price - refunded} of order ${id} is left to refund.`);
      this.db.prepare('INSERT INTO refunds VALUES (?, ?, ?)').run(key, id, amount);
    });
    pay.immediate();
  }
}
