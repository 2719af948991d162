//! Random mask programs: shared values, shuffles, branches, phis and loops.

use super::template::Draw;

/// The kinds of value, each with the template of its type. `%M` in a step is any earlier mask.
const KINDS: [(char, &str); 5] = [('M', "$M"), ('T', "$T"), ('F', "$F"), ('B', "i1"), ('S', "i32")];

/// What a program is made of. A step defines `%new`, of the kind given, and may use `%tmp`.
#[rustfmt::skip]
const STEPS: &[(char, &str)] = &[
    ('M', "%new = $icmp %T, %T"),
    ('M', "%new = $icmp %T, $C"),
    ('M', "%new = $icmp %T, {%T|$C}"),
    ('M', "%tmp = add $wrap $T %T, $C; %new = icmp $unsigned $T %tmp, $C"),
    ('M', "%tmp = sub $T %T, %T; %tmp.l = icmp uge $T %tmp, %T; %tmp.h = icmp ule $T %tmp, $C; \
           %new = and $M %tmp.l, %tmp.h"),
    ('M', "%new = $fcmp %F, {%F|zeroinitializer}"),
    ('M', "%new = xor $M %M, $true"),
    ('M', "%new = {and|or|or $disjoint|xor} $M %M, {%M|%M|%M|$K}"),
    ('M', "%new = select $M %M, {$M %M, $M $false|$M $true, $M %M|$M %M, $M %M}"),
    ('M', "%new = shufflevector $M %M, {$M poison, $order|$M %M, $order2}"),
    ('M', "%new = insertelement $M %M, i1 %B, i32 $index"),
    ('M', "%new = freeze $M %M"),
    ('M', "%new = trunc $wrap $T %T to $M"),
    ('T', "%new = select $M %M, $T %T, $T {%T|$C}"),
    ('T', "%new = select {$M %M|i1 %B}, $T %T, $T %T"),
    ('T', "%new = {sext|zext} $M %M to $T"),
    ('T', "%tmp = zext $M %M to $T; %new = add $wrap $T %T, %tmp"),
    ('T', "%new = xor $T %T, $ones"),
    ('T', "%tmp = xor $T %T, $ones; %new = call $T @llvm.$minmax($T %tmp, $T {%T|$C})"),
    ('T', "%new = call $T @llvm.{$minmax|$minmax|{u|s}{add|sub}.sat}($T %T, $T {%T|$C})"),
    ('T', "%new = call $T @llvm.{abs($T %T, i1 false)|ctpop($T %T)}"),
    ('T', "%new = {add $wrap|sub $wrap|and|or $disjoint|xor} $T %T, {%T|$C}"),
    ('T', "%new = {ashr|lshr} $exact $T %T, $all(i$W {1|3})"),
    ('T', "%new = shufflevector $T %T, $T poison, $same"),
    ('T', "%tmp.m = shufflevector $M %M, $M poison, $same; %tmp.a = shufflevector $T %T, $T poison, $same; \
           %tmp.b = shufflevector $T %T, $T poison, {$same|$order}; %new = select $M %tmp.m, $T %tmp.a, $T %tmp.b"),
    ('B', "%new = extractelement $M %M, i32 $index"),
    ('B', "%new = call i1 @llvm.vector.reduce.{and|or|xor}($M %M)"),
    ('B', "%tmp = bitcast $M %M to i$N; %new = icmp {eq|ne} i$N %tmp, {0|-1}"),
    ('B', "%tmp = call i$W @llvm.vector.reduce.{$minmax|and|or}($T %T); %new = icmp $predicate i$W %tmp, $edge"),
    ('B', "%new = {and|or|xor} i1 %B, {%B|true}"),
    ('S', "%tmp = bitcast $M %M to i$N; %tmp.w = zext i$N %tmp to i64; %new = trunc i64 %tmp.w to i32"),
    ('S', "%tmp = bitcast $M %M to i$N; %tmp.c = call i$N @llvm.{cttz|ctlz}(i$N %tmp, i1 false); \
           %tmp.w = zext i$N %tmp.c to i64; %new = trunc i64 %tmp.w to i32"),
    ('S', "%tmp = select $M %M, $vector(i32) $each(i32 $bit), $vector(i32) zeroinitializer; \
           %new = call i32 @llvm.vector.reduce.or($vector(i32) %tmp)"),
    ('M', "%tmp = bitcast i32 %S to <32 x i1>; %new = shufflevector <32 x i1> %tmp, <32 x i1> poison, $order"),
    ('S', "%tmp = bitcast $M %M to i$N; %tmp.c = call i$N @llvm.ctpop(i$N %tmp); %tmp.w = zext i$N %tmp.c to i64; \
           %new = trunc i64 %tmp.w to i32"),
    ('S', "%new = select i1 %B, i32 %S, i32 {0|7}"),
];

struct Value {
    kind: char,
    name: String,
    used: bool,
}

struct Program<'a> {
    draw: &'a mut Draw,
    text: String,
    /// The values that dominate the end of `text`.
    values: Vec<Value>,
    block: String,
    names: usize,
}

/// A body of about `size` steps over `%x`, `%y`, `%z`, `%f`, `%g` and `%n`, with branches and loops
/// nested `depth` deep. It shows its results in `use` lines, and never a mask.
pub fn program(draw: &mut Draw, size: usize, depth: usize) -> String {
    draw.define("$same = $order");
    let inputs = [('T', "%x"), ('T', "%y"), ('T', "%z"), ('F', "%f"), ('F', "%g"), ('S', "%n")];
    let values = inputs.map(|(kind, name)| Value { kind, name: name.into(), used: true }).into();
    let mut program =
        Program { draw, text: String::new(), values, block: "entry".into(), names: 0 };
    program.sequence(size, depth);
    program.observe(0);
    program.text
}

impl Program<'_> {
    fn sequence(&mut self, size: usize, depth: usize) {
        let middle = self.draw.random.below(size + 1);
        for position in 0..size {
            match (position == middle && depth > 0).then(|| self.draw.random.below(3)) {
                Some(0) => self.branch(size / 3, depth - 1),
                Some(1) => self.repeat(size / 2, depth - 1),
                _ => {
                    let &(kind, step) = self.draw.random.pick(STEPS);
                    self.step(kind, step);
                }
            }
        }
    }

    fn step(&mut self, kind: char, step: &str) {
        let name = self.name();
        let mut text =
            self.draw.expand(step).replace("%new", &name).replace("%tmp", &format!("{name}.t"));
        for (kind, _) in KINDS {
            while let Some(at) = text.find(&format!("%{kind}")) {
                text.replace_range(at..at + 2, &self.operand(kind));
            }
        }
        self.line(&text.replace("; ", "\n  "));
        self.values.push(Value { kind, name, used: false });
    }

    /// An earlier value, more likely a late one. If there is none of its kind, one is made.
    fn operand(&mut self, kind: char) -> String {
        if !self.values.iter().any(|value| value.kind == kind) {
            self.step(kind, STEPS.iter().find(|step| step.0 == kind).unwrap().1);
        }
        let mut fitting: Vec<_> =
            self.values.iter_mut().filter(|value| value.kind == kind).collect();
        let [a, b] = [(); 2].map(|()| self.draw.random.below(fitting.len()));
        let value = &mut fitting[a.max(b)];
        value.used = true;
        value.name.clone()
    }

    fn branch(&mut self, size: usize, depth: usize) {
        let [then, otherwise, join] = [(); 3].map(|()| self.label());
        let (condition, kind) = (self.operand('B'), *self.draw.random.pick(&['M', 'M', 'T', 'B']));
        self.line(&format!("br i1 {condition}, label %{then}, label %{otherwise}"));
        let [first, second] = [then, otherwise].map(|arm| {
            let outer = self.values.len();
            self.start(&arm);
            self.sequence(size, depth);
            let edge = format!("[ {}, %{} ]", self.operand(kind), self.block);
            self.observe(outer);
            self.values.truncate(outer);
            self.line(&format!("br label %{join}"));
            edge
        });
        self.start(&join);
        let ty = self.ty(kind);
        self.step(kind, &format!("%new = phi {ty} {first}, {second}"));
    }

    /// A loop of one to four iterations that carries a mask, a vector and a count.
    fn repeat(&mut self, size: usize, depth: usize) {
        let [head, exit] = [(); 2].map(|()| self.label());
        let carried = ['M', 'T'].map(|kind| (kind, self.name(), self.operand(kind)));
        let (before, t) = (self.block.clone(), self.ty('T'));
        self.line(&format!("%{head}.last = and i32 %n, 3"));
        self.line(&format!("br label %{head}"));
        self.start(&head);
        let top = self.text.len();
        for (kind, name, _) in &carried {
            self.values.push(Value { kind: *kind, name: name.clone(), used: false });
        }
        self.sequence(size, depth);
        let mut phis = vec![
            (format!("%{head}.i"), "i32".into(), "0".into(), format!("%{head}.next")),
            (format!("%{head}.count"), t, "zeroinitializer".into(), format!("%{head}.sum")),
        ];
        for (kind, name, start) in carried {
            phis.push((name, self.ty(kind), start, self.operand(kind)));
        }
        self.step('T', &format!("%tmp = zext $M %M to $T; %{head}.sum = add $T %{head}.count, %tmp; %new = or $T %T, %T"));
        for (name, ty, start, next) in phis {
            let phi = format!(
                "  {name} = phi {ty} [ {start}, %{before} ], [ {next}, %{} ]\n",
                self.block
            );
            self.text.insert_str(top, &phi);
        }
        self.line(&format!("%{head}.next = add i32 %{head}.i, 1"));
        self.line(&format!("%{head}.done = icmp eq i32 %{head}.i, %{head}.last"));
        self.line(&format!("br i1 %{head}.done, label %{exit}, label %{head}"));
        self.start(&exit);
        let total = format!(
            "%tmp = call i$W @llvm.vector.reduce.add($T %{head}.sum); %new = insertelement $T %T, i$W %tmp, i32 0"
        );
        self.step('T', &format!("{{{total}|%new = xor $T %{head}.sum, %T}}"));
    }

    /// Shows the values from `first` on that nothing uses, and a few that something does.
    fn observe(&mut self, first: usize) {
        for position in first..self.values.len() {
            let Value { kind, name, used } = &self.values[position];
            if *used && self.draw.random.below(8) > 0 {
                continue;
            }
            let line = match kind {
                'M' => format!(
                    "{name}.u = {{sext $M {name} to $T|select $M {name}, $T %x, $T %z}}\n  use $T {name}.u"
                ),
                'B' => format!("{name}.u = select i1 {name}, i32 %n, i32 77\n  use i32 {name}.u"),
                'T' => format!("use $T {name}"),
                'S' => format!("use i32 {name}"),
                _ => continue,
            };
            let line = self.draw.expand(&line);
            self.line(&line);
        }
    }

    fn ty(&mut self, kind: char) -> String {
        self.draw.expand(KINDS.iter().find(|it| it.0 == kind).unwrap().1)
    }

    fn label(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn name(&mut self) -> String {
        format!("%{}", self.label())
    }

    fn start(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.into();
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }
}
