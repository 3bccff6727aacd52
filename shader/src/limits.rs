//! The most that a shader may be and do.

/// Bytes of WGSL, once its files are joined and its imports resolved.
pub const SOURCE_BYTES: usize = 1 << 20;
/// Bytes of one WESL module, whose compiler takes quadratic time.
pub const WESL_BYTES: usize = 1 << 18;
/// Declarations at the top of a shader, and of all that it imports.
pub const DECLARATIONS: usize = 8192;
/// Brackets of any kind inside each other.
pub const BRACKETS: usize = 100;
/// Operators, accesses and `else if`s in one chain, with those of the chains that it is a part of.
pub const CHAIN: usize = 512;
/// Files that one shader imports.
pub const IMPORTS: usize = 512;
/// Scalar operations in one entry point, with every call inlined.
pub const OPERATIONS: usize = 1 << 19;
/// Blocks and calls inside each other.
pub const NESTING: usize = 256;
/// Loops inside each other, through calls too.
pub const LOOP_NESTING: usize = 32;
/// Arrays and structs inside each other.
pub const TYPE_NESTING: usize = 32;
/// Numbers in one value or variable. A buffer may be larger.
pub const VALUE_WORDS: usize = 1 << 14;
/// Numbers that one invocation holds at once.
pub const MEMORY_WORDS: usize = 1 << 16;
/// Rounds of all the loops of one invocation together.
pub const LOOP_ROUNDS: i32 = 1 << 18;
/// The rounds of each loop that a trace shows.
pub const TRACED_ROUNDS: i32 = 3;
/// Words in a trace.
pub const TRACE_WORDS: usize = 1 << 15;
