-- The hub refuses statements shaped like these, whatever their spacing, case or literals.
DELETE FROM customers;
DELETE FROM invoices;
