// Assembling one function for its size must leave the back end fit to probe the next.
// RUN: %clang --target=powerpc64-ibm-aix -mcpu=pwr8 -maltivec -Os -w -S %s -o - | FileCheck %s
// CHECK: .f4:

typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef __SIZE_TYPE__ sz;
typedef u16 v8h __attribute__((vector_size(16))); typedef short s8h __attribute__((vector_size(16)));
extern void ext(void*); extern int g; extern const u8 tab[];
sz cnt(const u8*a,const u8*b,sz n){sz c=0;for(sz i=0;i<n;i++)c+=a[i]!=b[i];ext(&g);return c;}
void f1(v8h*p,v8h*q){ext(p); s8h m=(p[0]!=q[0]); p[1]=(v8h)(-m); g++; ext(q);}
void f2(v8h*p,v8h*q){ext(p); s8h m=(p[0]>=q[0])&(p[2]!=q[2]); p[1]=(p[3]&(v8h)m)|(q[3]&~(v8h)m); g+=tab[3]; ext(q);}
void f3(v8h*p,v8h*q){ext(q); s8h m=(p[0]>(v8h){9,9,9,9,9,9,9,9}); p[1]=(v8h)(-m); g+=2; ext(&g);}
void f4(v8h*p,v8h*q){ext(q); s8h m=(p[0]!=q[0])|(p[2]!=q[2]); p[1]=~(v8h)(m)+q[4]; g+=2; ext(&g);}
