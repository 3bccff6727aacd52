//! WESL: resolving imports and `@if` flags with the `wesl` crate, which leaves plain WGSL.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use wesl::syntax::{Expression, ExpressionNode, GlobalDeclaration, GlobalDeclarationNode, PathOrigin};
use wesl::syntax::{Statement, StatementNode, TranslationUnit};
use wesl::{
    CompileOptions, CompileResult, Diagnostic, EscapeMangler, Features, ModulePath, ResolveError, Resolver, SourceMap,
};

use crate::error::ShaderError;
use crate::limits;
use crate::scan::without_comments;
use crate::source::{File, Origin, Source};

/// Finds the modules that a shader imports.
pub trait Modules {
    /// The path of the shader itself from the root of its package, without its extension.
    fn own_path(&self) -> Vec<String>;
    /// The module at a path in a package, or why there is none. The shader's own package is called `package`.
    fn read(&self, package: &str, path: &[String]) -> Result<File, String>;
}

impl Source {
    /// Whether it uses WESL's additions to WGSL.
    pub fn is_wesl(&self) -> bool {
        without_comments(&self.text).windows(3).any(|three| three.starts_with(b"::") || three == b"@if")
    }

    /// The WGSL that its imports and flags stand for. A flag that is not given is off.
    pub fn resolved(self, features: &BTreeMap<String, bool>, modules: &dyn Modules) -> Result<Self, ShaderError> {
        let mut declarations = 0;
        self.check(limits::WESL_BYTES, &mut declarations)?;
        let root = ModulePath::new(PathOrigin::Absolute, modules.own_path());
        let reader = Reader {
            root: &root,
            source: &self,
            modules,
            imported: RefCell::default(),
            declarations: declarations.into(),
        };
        let flags = features.iter().map(|(name, &is_on)| (name.clone(), is_on.into())).collect();
        let features = Features { flags, ..Features::default() };
        // naga validates, and knows of whatever is appended later.
        let options = CompileOptions { validate: false, keep_root: true, features, ..CompileOptions::default() };
        match wesl::compile_sourcemap(&root, &reader, &EscapeMangler, &options) {
            Ok(compiled) => Ok(reader.printed(&compiled)),
            Err(error) => Err(reader.error(error.into())),
        }
    }
}

struct Reader<'a> {
    root: &'a ModulePath,
    source: &'a Source,
    modules: &'a dyn Modules,
    imported: RefCell<Vec<(ModulePath, File)>>,
    /// In all its modules so far.
    declarations: RefCell<usize>,
}

impl Resolver for Reader<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        if path == self.root {
            return Ok(self.source.text().into());
        }
        let mut imported = self.imported.borrow_mut();
        let bytes: usize = imported.iter().map(|(_, file)| file.text.len()).sum();
        let file = match &path.origin {
            _ if imported.len() >= limits::IMPORTS || bytes > 2 * limits::SOURCE_BYTES => {
                Err(format!("past the limit of {} files and {} bytes", limits::IMPORTS, 2 * limits::SOURCE_BYTES))
            }
            PathOrigin::Absolute => self.modules.read("package", &path.components),
            // The name of a package that another one imports has both.
            PathOrigin::Package(name) => self.modules.read(name.rsplit('/').next().unwrap_or(name), &path.components),
            PathOrigin::Relative(_) => Err("it lies above its package; name the root in `packages.package`".into()),
        };
        let checked = |file: File| {
            Source::joined([file.clone()]).check(limits::WESL_BYTES, &mut self.declarations.borrow_mut()).map(|()| file)
        };
        let file = file.and_then(|file| checked(file).map_err(|error| error.to_string()));
        let file = file.map_err(|cause| ResolveError::ModuleNotFound(path.clone(), cause))?;
        imported.push((path.clone(), file.clone()));
        Ok(file.text.into())
    }
}

impl Reader<'_> {
    /// The root's files, and then the imported ones.
    fn files(&self) -> Vec<File> {
        self.source.files.iter().cloned().chain(self.imported.borrow().iter().map(|(_, file)| file.clone())).collect()
    }

    fn origin(&self, module: Option<&ModulePath>, offset: usize) -> Origin {
        let index = self.imported.borrow().iter().position(|(path, _)| Some(path) == module);
        index.map_or_else(
            || self.source.origin(offset),
            |index| Origin { file: self.source.files.len() + index, offset },
        )
    }

    fn error(&self, Diagnostic { error, detail }: Diagnostic<wesl::Error>) -> ShaderError {
        let Origin { file, offset } =
            self.origin(detail.module_path.as_ref(), detail.span.map_or(0, |span| span.start));
        ShaderError { location: self.files()[file].locate(offset), message: error.to_string() }
    }

    /// Printing loses the layout. So each declaration is parsed again, and its parts are paired with the original's.
    fn printed(&self, compiled: &CompileResult) -> Source {
        let mut source = Source { files: self.files(), ..Source::default() };
        source.text = compiled.syntax.global_directives.iter().map(|directive| format!("{directive}\n")).collect();
        for declaration in &compiled.syntax.global_declarations {
            let name = name_of(declaration);
            let import = compiled.sourcemap.get_decl(&name);
            source.renamed.extend(import.map(|(_, written)| (name.clone(), written.into())));
            let text = format!("{declaration}\n");
            let again = text.parse::<TranslationUnit>().unwrap_or_default();
            let printed = again.global_declarations.iter().flat_map(starts);
            let mut pairs = Vec::from_iter(printed.zip(starts(declaration)));
            pairs.sort_unstable();
            let module = import.map(|(module, _)| module);
            let first = source.text.len();
            source.anchors.extend(pairs.into_iter().map(|(new, old)| (first + new, self.origin(module, old))));
            source.text += &text;
        }
        source
    }
}

fn name_of(declaration: &GlobalDeclaration) -> String {
    match declaration {
        GlobalDeclaration::Declaration(value) => value.ident.to_string(),
        GlobalDeclaration::TypeAlias(alias) => alias.ident.to_string(),
        GlobalDeclaration::Struct(inner) => inner.ident.to_string(),
        GlobalDeclaration::Function(function) => function.ident.to_string(),
        _ => String::new(),
    }
}

/// Where a declaration starts, and each statement and expression in it.
fn starts(declaration: &GlobalDeclarationNode) -> Vec<usize> {
    let mut starts = vec![declaration.span().start];
    match declaration.node() {
        GlobalDeclaration::Function(function) => {
            function.body.statements.iter().for_each(|it| statement(it, &mut starts))
        }
        GlobalDeclaration::Declaration(value) => value.initializer.iter().for_each(|it| expression(it, &mut starts)),
        GlobalDeclaration::Struct(inner) => starts.extend(inner.members.iter().map(|member| member.span().start)),
        _ => {}
    }
    starts
}

fn statement(node: &StatementNode, starts: &mut Vec<usize>) {
    let mut expressions = Vec::new();
    let mut statements = Vec::new();
    match node.node() {
        Statement::Void => return,
        Statement::Compound(block) => statements.extend(&block.statements),
        Statement::Assignment(assignment) => expressions.extend([&assignment.lhs, &assignment.rhs]),
        Statement::Declaration(value) => expressions.extend(&value.initializer),
        Statement::Return(result) => expressions.extend(&result.expression),
        Statement::FunctionCall(call) => expressions.extend(&call.call.arguments),
        Statement::If(branch) => {
            let others = branch.else_if_clauses.iter().map(|clause| (&clause.expression, &clause.body));
            for (condition, body) in [(&branch.if_clause.expression, &branch.if_clause.body)].into_iter().chain(others)
            {
                expressions.push(condition);
                statements.extend(&body.statements);
            }
            statements.extend(branch.else_clause.iter().flat_map(|clause| &clause.body.statements));
        }
        Statement::Switch(switch) => {
            statements.extend(switch.clauses.iter().flat_map(|clause| &clause.body.statements))
        }
        Statement::Loop(repeated) => {
            statements.extend(&repeated.body.statements);
            statements.extend(repeated.continuing.iter().flat_map(|continuing| &continuing.body.statements));
        }
        Statement::For(repeated) => {
            expressions.extend(&repeated.condition);
            statements.extend(repeated.initializer.iter().chain(&repeated.update).chain(&repeated.body.statements));
        }
        Statement::While(repeated) => {
            expressions.push(&repeated.condition);
            statements.extend(&repeated.body.statements);
        }
        _ => {}
    }
    starts.push(node.span().start);
    expressions.into_iter().for_each(|inner| expression(inner, starts));
    statements.into_iter().for_each(|inner| statement(inner, starts));
}

fn expression(node: &ExpressionNode, starts: &mut Vec<usize>) {
    starts.push(node.span().start);
    let parts = match node.node() {
        Expression::Parenthesized(inner) => vec![&inner.expression],
        Expression::NamedComponent(access) => vec![&access.base],
        Expression::Indexing(access) => vec![&access.base, &access.index],
        Expression::Unary(operation) => vec![&operation.operand],
        Expression::Binary(operation) => vec![&operation.left, &operation.right],
        Expression::FunctionCall(call) => call.arguments.iter().collect(),
        Expression::Literal(_) | Expression::TypeOrIdentifier(_) => Vec::new(),
    };
    parts.into_iter().for_each(|part| expression(part, starts));
}
