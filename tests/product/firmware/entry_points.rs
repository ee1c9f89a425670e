//! Calls into the middle of the ROMs, and the POKEs that redirect their vectors there.

use tenliner::machine::Machine;

use super::console::{TestConsole, assert_matches_original_roms, format_hex};

/// The output, the screen below the first row, the row links and the cursor.
fn record_screen(console: &mut TestConsole, typed: &str) -> String {
    let printed = console.enter_lines(typed);
    let editor = [(0xD1, 2), (0xD3, 4), (0xD9, 25)].map(|(address, length)| console.c64.peek_bytes(address, length));
    format!("{printed}\n{}\n{}\n", console.c64.read_screen_text().join("\n"), format_hex(&editor.concat()))
}

#[test]
fn known_pokes_and_calls_match_the_original_roms() {
    // Line 1 fills the screen with lines of one and two rows.
    let fill = "1 for i=1 to 16:?i;spc(i*3);\"x\":next:?chr$(19)\n";
    let screen_calls = [
        "sys 59777",
        "for i=1 to 5:?i:sys 59777:next",
        "for i=1 to 30:?i:next:sys 59777:?\"c\"",
        "poke 677,5:sys 59777",
        "poke 677,24:sys 59777",
        "poke 781,3:sys 59752",
        "poke 781,24:sys 59752",
        "poke 781,4:poke 782,2:sys 59905",
        "poke 780,133:poke 172,24:sys 59848",
    ];
    let sessions = [
        "10 poke 783,0:poke 782,0:for r=24 to 34:poke 781,r:sys 65520:a$=a$+str$(peek(209)+256*peek(210))\n\
         20 poke 782,0:poke 783,0:next:?chr$(147)a$\nrun",
        "10 for i=40960 to 49151:poke i,peek(i):next:poke 1,54:?\"ram ok\";sqr(2):sys 43845:?1/0\nrun",
        "10 poke 808,251:?\"x\":?\"y\"\nrun",
        "10 poke 808,254:?\"x\":?\"y\"\nrun",
        "10 poke 775,191\nrun\nlist\n?1",
        "10 poke 768,145:?1:?1/0:?2\nrun",
        "?1:?\"\"+-0\n?2",
        "?\"a\"+(-1)\n?\"a\"+1",
        "10 save\"a\",8:verify\"a\",8:?\"next\"\nrun",
        // NEW and CLR reset the stack, so these are a JSR followed by JMP $A7AE.
        "10 for i=828 to 833:read a:poke i,a:next:sys 828:?2:data 32,68,166,76,174,167\nrun\nlist",
        "10 for i=828 to 833:read a:poke i,a:next:sys 828:?a:data 32,96,166,76,174,167\nrun",
        "10 rem a\n20 rem b\npoke 783,3:sys 42652",
        "10 ?1:poke 783,2:sys 43057:?2\nrun",
        "10 sys 43256 any text:?2\nrun",
        "10 sys 43680\"a\";1+2\nrun",
        "10 poke 785,188:poke 786,170:a=usr(1.5)\nrun",
        "sys 43839:sys 43845",
        "10 save\"a\",8\nrun\nnew\nsys 57704\"a\",8\nlist",
        "sys 57856,7:?peek(781)",
        "10 sys 57862:?1:sys 57862,\nrun",
        "poke 780,1:poke 781,2:poke 782,0:sys 63204:sys 63197:?peek(781);peek(782)",
        "poke 631,65:poke 198,1:sys 61762:?peek(780):sys 61762:?peek(780)",
        "poke 781,9:sys 61107:?peek(780);peek(781)",
        // PHA, PHA, PHA and JMP $E891.
        "10 for i=828 to 833:read a:poke i,a:next:?1;:sys 828:?2:data 72,72,72,76,145,232\nrun",
    ];
    let screen_sessions = screen_calls.map(|call| format!("{fill}2 {call}\nrun"));
    let cases: Vec<String> = sessions.map(str::to_owned).into_iter().chain(screen_sessions).collect();
    assert_matches_original_roms(&cases, "ef2a7f0f", |console, typed| record_screen(console, typed));
}

#[test]
fn number_and_string_routines_match_the_original_roms() {
    const OPERAND: u16 = 0xC100;
    // Each routine with A, X and Y, and the address and the length of its result.
    let cases: [(u16, [u8; 3], u16, usize); 11] = [
        (0xB475, [5, 0, 0], 0x61, 3),
        (0xB487, [0x08, 0, 0xC1], 0x19, 3),
        (0xBBCA, [0; 3], 0x57, 5),
        (0xBBD7, [0, 0x20, 0xC1], 0xC120, 5),
        (0xBC44, [0, 0x90, 0], 0x61, 5),
        (0xBDD1, [0; 3], 0x0400, 8),
        (0xBDD7, [0, 0, 0], 0x0400, 12),
        (0xBDD7, [0, 0, 1], 0x0400, 12),
        (0xBDDF, [0, 0, 1], 0x0100, 10),
        (0xE0BE, [0; 3], 0x8B, 5),
        (0xE0BE, [0; 3], 0x61, 5),
    ];
    assert_matches_original_roms(&cases, "a3e89e91", |console, &(routine, registers, address, length)| {
        console.c64.poke_bytes(OPERAND, b"\x88\xC5\x12\x34\x56\0\0\0TEXT\"");
        console.call_subroutine(0xBBA2, [0x00, 0, 0xC1]);
        console.c64.poke(0x70, 0xC0);
        // A jump is redirected only if a program makes it.
        console.c64.poke(0xC200, 0x4C);
        console.c64.poke_word(0xC201, routine);
        console.call_subroutine(0xC200, registers);
        format_hex(&console.c64.peek_bytes(address, length)) + "\n"
    });
}
