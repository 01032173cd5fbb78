"""The browser view: one page, and a server that plays the service's schemes for it."""
