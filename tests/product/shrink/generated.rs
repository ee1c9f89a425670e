//! Generated programs, including code behind a password that the games of the check cannot reach.

use fastrand::Rng;
use tenliner::basic::Listing;
use tenliner::basic::layout::AddressPolicy;
use tenliner::common::{Category, Model};
use tenliner::debug::compare;
use tenliner::optimizer::optimize_listing;
use tenliner::project::BootOptions;
use tenliner::shrink;

use super::SPECTRUM;
use super::safety::run_with_password;
use crate::support::create_program;

/// Generates programs that terminate, and that print their variables as they go.
struct Generator {
    rng: Rng,
    is_spectrum: bool,
}

impl Generator {
    fn expand(&mut self, choices: &str) -> String {
        let choices: Vec<&str> = choices.split('|').collect();
        let template = choices[self.rng.usize(..choices.len())];
        let expand_symbol = |letter: char| {
            match letter {
            'V' => self.expand("a|bb|count|t"),
            'N' => self.expand("V|V|1|0|2|1000|0.5|(V+1)|(V*2)-V|int((V)/3)|-(V)|V-(V-3)|(C)|abs(V)"),
            'C' => self.expand("V>N|V=N|V<>0|V=0|V<N|(V>1) and (V<9)|V<2 or V>5|not (V=1)|k$=\"x\"|V-1"),
            'L' => (if self.is_spectrum { "let " } else { "" }).to_owned(),
            'R' => (if self.is_spectrum { "rnd" } else { "rnd(1)" }).to_owned(),
            'P' => (if self.is_spectrum { "22528" } else { "1024" }).to_owned(),
            'S' => self.expand("LV=N|LV=V+1|LV=V-N|Lcount=count+1|La=a-2|LV=int(R*9)|print N;\" \";|print \"hi\"|print k$;chr$(65);|Lk$=\"x\"|Lk$=\"yy\"|poke P+7,9|gosub 900|gosub 950"),
            other => other.to_string(),
        }
        };
        template.chars().map(expand_symbol).collect()
    }

    fn generate_program(&mut self, hidden_code: &str) -> String {
        let mut lines = vec![self.expand("La=1: Lbb=2: Lcount=3: Lt=4: Lk$=\"\": Lg=0")];
        let length = self.rng.usize(6..22);
        for index in 1..length {
            let [later, latest] = [(); 2].map(|()| 10 * self.rng.usize(index + 2..=length + 1));
            let earlier = 10 * self.rng.usize(2..=index + 1);
            let computed = match self.is_spectrum {
                true => format!(
                    "goto {later}+({latest}-{later})*(a>bb)|goto {later}+(a>bb)*({latest}-{later})*(t>1)|restore 980: read V|restore 970+len(str$(g))*5: read V"
                ),
                false => format!("on 1-(a>bb) goto {later},{latest}|if C then {later}|restore: read V"),
            };
            lines.push(self.expand(&format!(
                "S|S: S|if C then S|if C then S: S|if C then S: if C then S|S: if C then goto {later}|if C then S: goto {later}|rem why|\
                 for i=1 to 3 step 1: S: next i|Lg=g+1: if g<4 then goto {earlier}|restore: read V,V,k$|{computed}"
            )));
        }
        lines.push(self.expand("print a;bb;count;t;k$: input c: if c*7=86415 then goto 800"));
        let lines: String = (1..).zip(lines).map(|(index, line)| format!("{} {line}\n", 10 * index)).collect();
        let tail = self.expand("900 if C then LV=N\n910 print t;: return\n950 for j=1 to 2: La=a+j: next j\n960 return\n970 data 1,2,\"z\"\n980 data 5,6\n");
        lines + "790 stop\n" + hidden_code + &tail
    }
}

impl Generator {
    /// Lines 800 to 899, which depend on the program's text, line numbers, names or number format.
    fn generate_hidden_code(&mut self) -> String {
        let [offset, count, step] = [0..40, 1..6, 1..4].map(|range| self.rng.u32(range));
        let spectrum = [
            format!("800 let m={}: for i=0 to {count}: print peek (m+i*{step});\" \";: next i", 23755 + offset),
            format!("800 def fn p(x)=peek (x+{offset}): print fn p(23755)"),
            format!("800 restore 801: read m: print peek (m+{offset})\n801 data 23755"),
            format!("800 let m={count}: goto 810+10*int (m/2+.5)\n810 print 1\n820 print 2\n830 print 3\n840 print 4"),
            format!(
                "800 for i=0 to {step}: gosub 810+i*5: next i: stop\n810 print 1\n816 print 2\n825 print 3: return"
            ),
            "800 let e$=\"cou\": let f$=e$+\"nt\": print val f$".to_owned(),
            format!("800 let m=22528: for i=1 to {count}: let m=m+{step}: poke m,i: print peek m: next i"),
        ];
        let commodore = [
            format!("800 m={}:for i=0 to {count}:print peek(m+i*{step});:next", 2049 + offset),
            format!("800 def fn p(x)=peek(x+{offset}):print fn p(2049)"),
            format!("800 m=2000\n801 m=m+{step}:if m<{} then 801\n802 print peek(m)", 2055 + offset),
            format!("800 dim m({count}):m({count})={}:print peek(m({count}))", 2055 + offset),
            "800 print fre(0)".to_owned(),
            "800 m=1e30\n801 if m<1 then t=m*m\n802 if m<2 then a=m*m*m\n803 print t;a".to_owned(),
            format!("800 m=1024:for i=1 to {count}:m=m+{step}:poke m+54272,i:print peek(m+54272)and 15:next"),
        ];
        let choices = if self.is_spectrum { spectrum } else { commodore };
        format!("{}\n899 stop\n", choices[self.rng.usize(..choices.len())])
    }
}

impl Generator {
    fn generate_term(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.expand("V|V|V|u|u|w|w|0|1|1|2|3|7|255|1000|.5|.1|y(1)|y(abs(sgn(V)))|len(k$)");
        }
        let bits = if self.is_spectrum {
            "(X and X)|(X or X)|(not X)|code(\"abc\"(1+abs(sgn(X))))"
        } else {
            "(u and 4)|(w or u)|(not u)|(u and 1)|(w and 255)"
        };
        let comparisons = "(X=X)|(X<>0)|(X=0)|(X>0)|(X>=2)|(X<1)|(X<=X)|(X=1)|(X<>X)|(k$<>\"\")|((X>X) and (X<X))|((X=X) or (X>X))|(not (X<X))";
        let template = self.expand(&format!(
            "(X+X)|(X-X)|(X*X)|(X+X)|(X-X)|(-X)|(X/4)|int(X)|sgn(X)|abs(X)|int(R*4)|{bits}|{comparisons}"
        ));
        let expand_operand = |letter: char| match letter {
            'X' => {
                let operand_depth = self.rng.u32(..depth);
                self.generate_term(operand_depth)
            }
            other => other.to_string(),
        };
        template.chars().map(expand_operand).collect()
    }

    fn generate_statement(&mut self) -> String {
        let output = match self.is_spectrum {
            true => {
                "print at 1+int(R*9),u;ink 2;\"a\"|print at 3,w;\"b\": print at 4,0;V|print paper 1;V;|cls: print at 0,0;V|print str$(V);V;"
            }
            false => "poke P+int(R*99),u|poke P+u,w|print \"a\";V;\"b\";k$;-V;|print tab(u);|print \"c\"",
        };
        let template = self.expand(&format!(
            "LV=Y|LV=Y|LV=0|LV=1|LV=200|La=a+1|La=a-3|Lt=t+Y|Lu=int(R*8)|Lw=abs(sgn(Y))|Lw=u|Ly(1)=Y|Lx=Y: LV=x*2|Lx=u+w: Lx=x*x: print x;|\
             print Y;\" \";|Lk$=\"\"|Lk$=\"x\"|gosub 9000|gosub 9500|{output}"
        ));
        template.chars().map(|letter| if letter == 'Y' { self.generate_term(3) } else { letter.to_string() }).collect()
    }

    /// Appends nested blocks in the shape that block IF, ELSE, DO and EXIT DO are lowered to. `exit` is the label after
    /// the innermost loop.
    fn generate_blocks(&mut self, depth: u32, exit: Option<&str>, rows: &mut Vec<String>) {
        for _ in 0..self.rng.usize(1..4) {
            let [first, second] = ["p", "q"].map(|prefix| format!("@{prefix}{}", self.rng.u32(..)));
            let condition = self.generate_term(2);
            let skip = if self.is_spectrum {
                format!("if not {condition} then goto")
            } else {
                format!("if {condition}=0 then goto")
            };
            let counter = ["i", "j", "m", "n"][depth as usize];
            match if depth == 0 { self.rng.u32(..5) } else { self.rng.u32(..12) } {
                0..3 => rows.push(self.generate_statement()),
                3 => rows.push(format!("if {condition} then {}", self.generate_statement())),
                4 => {
                    rows.push(exit.map_or(self.generate_statement(), |exit| format!("if {condition} then goto {exit}")))
                }
                kind @ 5..9 => {
                    rows.push(format!("{skip} {first}"));
                    self.generate_blocks(depth - 1, exit, rows);
                    if kind > 6 {
                        rows.extend([format!("goto {second}"), format!("{first}:")]);
                        self.generate_blocks(depth - 1, exit, rows);
                    }
                    rows.push(format!("{}:", if kind > 6 { second } else { first }));
                }
                9 => {
                    rows.push(format!("for {counter}=1 to {}", self.expand("2|w|u-5")));
                    self.generate_blocks(depth - 1, None, rows);
                    rows.push(format!("next {counter}"));
                }
                kind => {
                    rows.extend([
                        self.expand(&format!("L{counter}=0")),
                        format!("{first}:"),
                        self.expand(&format!("L{counter}={counter}+1")),
                    ]);
                    rows.extend((kind == 10).then(|| format!("if {counter}>2 then goto {second}")));
                    self.generate_blocks(depth - 1, Some(&second), rows);
                    rows.push(if kind == 10 {
                        format!("goto {first}")
                    } else {
                        format!("if {counter}<3 then goto {first}")
                    });
                    rows.push(format!("{second}:"));
                }
            }
        }
    }

    fn generate_structured_program(&mut self) -> String {
        let mut rows = vec![self.expand("dim y(2): La=1: Lbb=0: Lcount=3: Lt=0: Lu=int(R*8): Lw=1: Lk$=\"\"")];
        rows.push(
            self.expand("for e=1 to 6: read d: poke P+e,d: next e|for e=0 to 5: read d: La=a+d: next e|read a,bb|rem"),
        );
        rows.push("for h=1 to 3".to_owned());
        self.generate_blocks(3, None, &mut rows);
        self.generate_blocks(2, None, &mut rows);
        rows.extend([
            "print a;bb;count;t;u;w;k$".to_owned(),
            "next h".to_owned(),
            self.expand("restore: read d: print d|print V"),
            "stop".to_owned(),
        ]);
        let (mut text, mut labels) = (String::new(), Vec::new());
        for (number, row) in (1..).zip(rows) {
            match row.strip_suffix(':') {
                Some(label) => labels.push((label.to_owned(), format!("{number}"))),
                None => text += &format!("{number} {row}\n"),
            }
            text += &if row.ends_with(':') { format!("{number} rem\n") } else { String::new() };
        }
        let text = labels
            .into_iter()
            .fold(text, |text, (label, number)| text.replace(&format!("{label}\n"), &format!("{number}\n")));
        let items: Vec<String> = (0..6).map(|_| self.expand("0|0|200|255|100|120|34|7")).collect();
        text + &self.expand("9000 if u>3 then Lt=t+1: return\n9010 if w then print V;\n9020 return\n9500 for f=1 to 2: La=a+f: next f\n9510 if R>.6 then goto 9500\n9520 return\n") + &format!("9900 data {}\n", items.join(","))
    }
}

fn get_round_count(default: u64) -> u64 {
    std::env::var("TENLINER_ROUNDS").map_or(default, |count| count.parse().unwrap())
}

fn create_generator(seed: u64) -> (Generator, Model) {
    let model = if seed.is_multiple_of(2) { SPECTRUM } else { Model::C64 };
    (Generator { rng: Rng::with_seed(seed), is_spectrum: model == SPECTRUM }, model)
}

#[test]
fn generated_programs_are_equivalent_when_shrunk() {
    let round_count = get_round_count(60);
    let mut shortened_count = 0;
    for seed in 0..round_count {
        let (mut generator, model) = create_generator(seed);
        let text = generator.generate_program("800 stop\n");
        let source = create_program(&text, model);
        assert!(!source.listing().unwrap().has_errors(), "{text}{:?}", source.diagnostics());
        let category = [Some(Category::Pur80), None, Some(Category::Pur80)][seed as usize % 3];
        let shrunk = shrink::shrink_unverified(&source, category).unwrap();
        let optimized = optimize_listing(&text, source.listing().unwrap(), category, AddressPolicy::RequireProof);
        assert_eq!(optimized.statement_origins.len(), Listing::new(&optimized.text, model).statements().count());
        let comparison =
            compare(&source, &source.with_text(shrunk.text.clone()), &BootOptions::default(), 1, 10).unwrap();
        assert_eq!(comparison.difference, None, "seed {seed}\n{text}\n{}", shrunk.text);
        shortened_count += u64::from(shrunk.size.lines.len() < shrunk.original_size.lines.len());
    }
    assert!(shortened_count * 10 >= round_count * 9, "only {shortened_count} programs lost lines");
}

#[test]
fn code_behind_a_password_is_equivalent_when_shrunk() {
    let round_count = get_round_count(60);
    let mut compared_count = 0;
    for seed in 0..round_count {
        let (mut generator, model) = create_generator(seed);
        let hidden_code = generator.generate_hidden_code();
        let text = generator.generate_program(&hidden_code);
        let source = create_program(&text, model);
        assert!(!source.listing().unwrap().has_errors(), "{text}{:?}", source.diagnostics());
        let shrunk = shrink::shrink_unverified(&source, Some(Category::Pur80)).unwrap();
        if shrunk.text != text {
            let (expected, actual) = (run_with_password(&text, model), run_with_password(&shrunk.text, model));
            assert_eq!(actual, expected, "seed {seed}\n{text}\n{}", shrunk.text);
            compared_count += 1;
        }
    }
    assert!(compared_count * 4 >= round_count, "only {compared_count} programs were changed");
}

#[test]
fn generated_blocks_and_expressions_are_equivalent_when_shrunk() {
    let (round_count, mut error_count) = (get_round_count(60), 0);
    for seed in 0..round_count {
        let (mut generator, model) = create_generator(seed);
        let text = generator.generate_structured_program();
        let source = create_program(&text, model);
        assert!(!source.listing().unwrap().has_errors(), "{text}{:?}", source.diagnostics());
        let category =
            [Some(Category::Pur80), None, Some(Category::Pur80), Some(Category::Pur120), Some(Category::Bytes(256))]
                [seed as usize % 5];
        let shrunk = shrink::shrink_unverified(&source, category).unwrap();
        assert_ne!(shrunk.text, text, "seed {seed}: {:?}", shrunk.remarks);
        let boot_options = crate::support::list_boot_options(model).pop().unwrap();
        let comparison = compare(&source, &source.with_text(shrunk.text.clone()), &boot_options, 1, 10).unwrap();
        assert_eq!(comparison.difference, None, "seed {seed}\n{text}\n{}", shrunk.text);
        error_count += comparison.errors.len() as u64;
    }
    assert!(error_count * 3 < round_count, "{error_count} programs ended in an error");
}
