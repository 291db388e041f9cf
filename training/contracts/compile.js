// Reads a JSON array of solc standard inputs, and prints the array of their outputs.
const solc = require("solc");
const inputs = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(`[${inputs.map((input) => solc.compile(JSON.stringify(input))).join(",")}]`);
