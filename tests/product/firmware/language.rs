//! BASIC's statements, functions and errors.

use fastrand::Rng;
use tenliner::machine::Machine;

use super::console::{TestConsole, assert_matches_original_roms};

fn record_transcript(console: &mut TestConsole, typed: &str) -> String {
    let printed = console.enter_lines(typed);
    format!(
        "{printed}\nprogram {}\nheap {}\n",
        console.format_memory_range(43, 45),
        console.format_memory_range(51, 55)
    )
}

/// The sessions in `sessions.txt` are separated by empty lines.
#[test]
fn typed_sessions_match_the_original_roms() {
    let sessions: Vec<&str> = include_str!("sessions.txt").split("\n\n").collect();
    assert_matches_original_roms(&sessions, "6269d64a", |console, typed| record_transcript(console, typed));
}

fn expand_pattern(rng: &mut Rng, pattern: &str) -> String {
    let numbers =
        ["1", "2", "0", "7", "a", "b", "i", "c%", "n(#)", "len($)", "#+#", "(#<#)", "($>$)", "val($)", "fnf(#)"];
    let strings =
        ["a_", "b_", "s_(#)", "\"x\"", "\"12 b\"", "$+$", "mid_($,#+1,#)", "left_($,#)", "right_($,#)", "str_(#)"];
    let expand = |character: char| match character {
        '#' | '$' => {
            let choices: &[&str] = if character == '#' { &numbers } else { &strings };
            // Leaves come first, and are likelier.
            let limit = if rng.bool() { 5 } else { choices.len() };
            let choice = choices[rng.usize(..limit)];
            expand_pattern(rng, choice)
        }
        '@' => rng.u8(1..=9).to_string(),
        _ => character.to_string(),
    };
    pattern.chars().map(expand).collect()
}

#[test]
fn generated_programs_match_the_original_roms() {
    const STATEMENTS: [&str; 20] = [
        "a=#",
        "b=#/3",
        "c%=#",
        "n(#)=#",
        "a_=$",
        "b_=$",
        "s_(#)=$",
        "?#;$",
        "?$,#;",
        "?tab(#)$spc(#)",
        "for i=# to #",
        "for b=# to # step #+1:?b:next",
        "if # then ?$",
        "on # gosub 20,21",
        "read a,b_",
        "restore",
        "?fre(0)",
        "gosub 20",
        "m%(#,#)=#",
        "if $=$ then a=#",
    ];
    let mut rng = Rng::with_seed(2);
    let mut generate_program = || {
        let mut text = "0 poke56,12:clr:def fnf(x)=x/2+1:a_=\"ab\"+\"c\":data 1,one,2.5,\"t,o\",3,,4,x y\n".to_owned();
        for number in 1..10 {
            let statements = std::iter::repeat_with(|| {
                let pattern = STATEMENTS[rng.usize(..STATEMENTS.len())];
                expand_pattern(&mut rng, pattern)
            });
            text += &format!(
                "{number} {}\n",
                statements.filter(|text| text.len() < 36).take(2).collect::<Vec<_>>().join(":")
            );
        }
        (text + "10 k=k+1:if k<5 then next\n11 end\n20 b_=b_+\"y\"\n21 return\nrun\n?a;b;c%;a_;b_").replace('_', "$")
    };
    let programs: Vec<String> = (0..300).map(|_| generate_program()).collect();
    assert_matches_original_roms(&programs, "477c3028", |console, typed| record_transcript(console, typed));
}

#[test]
fn errors_in_invalid_lines_match_the_original_roms() {
    const WORDS: [&str; 48] = [
        "print", "?", "a", "b$", "c%", "1", "2.5", "\"x\"", "(", ")", ",", ";", ":", "=", "<", ">", "+", "-", "*", "^",
        " ", "if", "then", "for", "to", "step", "next", "dim", "on", "goto", "gosub", "return", "read", "data", "not",
        "and", "len(", "mid$(", "chr$(", "asc(", "tab(", "fn", "def", "let", "list", "clr", "e", "go",
    ];
    let mut rng = Rng::with_seed(3);
    let mut generate_line = || {
        let start = ["?", "a=", "b$=", "", ""][rng.usize(..5)].to_owned();
        (0..rng.u8(1..6)).fold(start, |line, _| line + WORDS[rng.usize(..WORDS.len())])
    };
    let lines: Vec<String> = (0..3000).map(|_| format!("5 {}\nrun\nlist", generate_line())).collect();
    assert_matches_original_roms(&lines, "cf135ffe", |console, typed| record_transcript(console, typed));
}

/// In a game that leaks GOSUB frames, the stack usage of each statement determines when OUT OF MEMORY occurs.
#[test]
fn stack_usage_of_statements_matches_the_original_roms() {
    const STATEMENTS: &str = "a=1|a=1+2|a=1+2*3|a=(1)|a=-1|a=not 1|a=1<2|a=1 and 2|a=abs(1)|a=n(1)|a=n(1,2)|n(1)=1|a=fnf(1)\
        |a$=\"a\"+(\"b\")|a=\"a\"<\"b\"|a$=left$(\"a\",1)|a$=left$((\"a\"),1)|a$=mid$(\"a\",1,1)|a=len(\"a\")|?1|?tab(1)\
        |if 1 then a=1|if (1) then 2|poke 2,1|poke (2),1|on 1 goto 2|for i=1 to 2|for i=1 to 1+2*(3)|for i=1+2*(3) to 1\
        |for i=1 to 1 step 1+(2)|gosub 2|on 1 gosub 2|read n(1)|dim n(1)|sys 65517|a=peek(a+n(1)*40)=2";
    let statements: Vec<&str> = STATEMENTS.split('|').collect();
    assert_matches_original_roms(&statements, "a266efd6", |console, statement| {
        console.enter_lines(&format!("0 def fnf(x)=x:stop:{statement}\n2 end\nrun"));
        let overflows_stack = |&stack_pointer: &u16| {
            let mut c64 = console.c64.clone();
            let mut instrumentation = c64.create_instrumentation();
            instrumentation.set_trap(0xE38B, true);
            c64.poke_word(122, c64.peek_word(61));
            c64.set_register("sp", stack_pointer);
            c64.set_register("pc", 0xA7AE);
            c64.run(c64.cycle() + 1_000_000, &mut instrumentation) && c64.read_register("x") == Some(16)
        };
        format!("{:?}\n", (50..140).rev().find(overflows_stack))
    });
}
