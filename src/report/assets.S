// The page's template, style and script, as two strings: the data goes between them.
    .section .rodata.report_page, "a"
    .globl report_page_head, report_page_tail
    .hidden report_page_head, report_page_tail

report_page_head:
    .incbin PAGE_HEAD
    .byte 0
report_page_tail:
    .incbin PAGE_TAIL
    .byte 0

    .section .note.GNU-stack, "", @progbits
