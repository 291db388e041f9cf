// Compiles the standard JSON on stdin, with the solc package that the argument names.
const solc = require(process.argv[2]);
const compile = solc.compileStandardWrapper ?? solc.compile;
console.log(compile(require("fs").readFileSync(0, "utf8")));
