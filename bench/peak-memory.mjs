// Loaded into a command, to tell the most memory that it held.
process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS}`));
