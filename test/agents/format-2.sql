SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA toolpack;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE toolpack.containers (
    number bigint NOT NULL,
    id text NOT NULL
);
ALTER TABLE toolpack.containers ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.containers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.events (
    image bigint NOT NULL,
    seq bigint NOT NULL,
    "position" integer,
    at timestamp with time zone DEFAULT now() NOT NULL,
    body text NOT NULL
);
CREATE TABLE toolpack.format (
    version integer NOT NULL,
    feed uuid NOT NULL
);
CREATE TABLE toolpack.images (
    number bigint NOT NULL,
    id text NOT NULL,
    container_id text NOT NULL,
    session_id text NOT NULL,
    agent_id text,
    body text NOT NULL
);
ALTER TABLE toolpack.images ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.images_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.logs (
    session_id text NOT NULL,
    image bigint NOT NULL,
    writer bigint DEFAULT 0 NOT NULL,
    last_batch uuid,
    records integer DEFAULT 0 NOT NULL,
    events bigint DEFAULT 0 NOT NULL
);
CREATE TABLE toolpack.records (
    image bigint NOT NULL,
    seq integer NOT NULL,
    body text NOT NULL
);
INSERT INTO toolpack.containers OVERRIDING SYSTEM VALUE VALUES (1, 'shop');
INSERT INTO toolpack.format VALUES (2, 'b03d9cb8-3c56-48e5-bd19-593ff4c6efc2');
INSERT INTO toolpack.images OVERRIDING SYSTEM VALUE VALUES (1, 'img_1f566fde3dab8e3fd6fed0c29694b8cf', 'shop', 'sess_6ba46ea1-af0d-4d9e-b38b-8a66830ab767', 'desk', '{"record":{"containerId":"shop","imageId":"img_1f566fde3dab8e3fd6fed0c29694b8cf","sessionId":"sess_6ba46ea1-af0d-4d9e-b38b-8a66830ab767","name":"New Conversation","createdAt":4952166188407,"updatedAt":4952166188407},"agent":{"agentId":"desk","lifecycle":"running"}}');
INSERT INTO toolpack.logs VALUES ('sess_6ba46ea1-af0d-4d9e-b38b-8a66830ab767', 1, 2, '01812fd9-e3ac-4618-ac92-a0f52c1cde45', 18, 57);
INSERT INTO toolpack.records VALUES (1, 1, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"See the bill"},{"type":"file","source":{"type":"data","data":"VG90YWwgOTAw","mimeType":"text/plain"},"name":"bill.txt"}]},"context":{"user":"customer-7"},"live":["pool"],"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188524}');
INSERT INTO toolpack.records VALUES (1, 2, '{"type":"started","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188535}');
INSERT INTO toolpack.records VALUES (1, 3, '{"type":"entry","id":"msg_18256e07-979c-43ee-8eaf-962d850b11fd","entry":{"role":"assistant","content":[{"type":"tool_call","id":"h","name":"handoff","arguments":{"to":"billing"}}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":3.268334999999979,"notesCalls":true,"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188592}');
INSERT INTO toolpack.records VALUES (1, 4, '{"type":"began","callId":"h","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188604}');
INSERT INTO toolpack.records VALUES (1, 5, '{"type":"entry","id":"msg_f938ec7e-3fd9-4cc2-8762-de3c48a47f5b","entry":{"role":"tool","callId":"h","name":"handoff","content":"Handed over. You are now \"billing\", and go on with the user''s request.","isError":false},"duration":10.744615000000067,"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188611}');
INSERT INTO toolpack.records VALUES (1, 6, '{"type":"handoff","mode":"billing","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188611}');
INSERT INTO toolpack.records VALUES (1, 7, '{"type":"entry","id":"msg_de0fcae8-1cbb-4f16-8329-5766e15e9039","entry":{"role":"assistant","content":[{"type":"tool_call","id":"first","name":"refund","arguments":{"amount":900}}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":0.49676499999998214,"notesCalls":true,"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188615}');
INSERT INTO toolpack.records VALUES (1, 8, '{"type":"asked","approval":{"approvalId":"ask_4dc5c402-f9ce-4b51-9b6d-c5e60037c0b7","kind":"tool","question":"Run refund?","toolCallId":"first","toolName":"refund","input":{"amount":900},"effects":["write"],"expiresAt":4952169788623},"callId":"first","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188623}');
INSERT INTO toolpack.records VALUES (1, 9, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Refund me"}]},"context":{"user":"customer-7"},"live":["pool"],"declinesApprovals":true,"turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188653}');
INSERT INTO toolpack.records VALUES (1, 10, '{"type":"resolved","approvalId":"ask_4dc5c402-f9ce-4b51-9b6d-c5e60037c0b7","approved":false,"reason":"The user sent a new message instead of approving it.","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188667}');
INSERT INTO toolpack.records VALUES (1, 11, '{"type":"entry","id":"msg_e04d2d46-bc7c-4374-a49d-f24554fd532d","entry":{"role":"tool","callId":"first","name":"refund","content":"\"refund\" was denied. The user sent a new message instead of approving it.","isError":true},"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188667}');
INSERT INTO toolpack.records VALUES (1, 12, '{"type":"interrupt","turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188667}');
INSERT INTO toolpack.records VALUES (1, 13, '{"type":"ended","status":"interrupted","usage":{"inputTokens":20,"outputTokens":10},"turnId":"msg_af9747459790861d2fb4c2b05fe48693","at":4952166188672}');
INSERT INTO toolpack.records VALUES (1, 14, '{"type":"started","turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188683}');
INSERT INTO toolpack.records VALUES (1, 15, '{"type":"entry","id":"msg_9a79f367-5929-499e-8977-3876ec30621f","entry":{"role":"assistant","content":[{"type":"tool_call","id":"b","name":"book","arguments":{}},{"type":"tool_call","id":"r","name":"refund","arguments":{"amount":120}},{"type":"tool_call","id":"m","name":"mail","arguments":{}}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":0.29611399999998866,"notesCalls":true,"turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188691}');
INSERT INTO toolpack.records VALUES (1, 16, '{"type":"began","callId":"b","turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188698}');
INSERT INTO toolpack.records VALUES (1, 17, '{"type":"entry","id":"msg_c0f52646-8fa3-4320-b0de-450ccdbbd6b6","entry":{"role":"tool","callId":"b","name":"book","content":"book done","isError":false},"duration":5.670991000000072,"turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188701}');
INSERT INTO toolpack.records VALUES (1, 18, '{"type":"asked","approval":{"approvalId":"ask_ebab1c3b-5c47-4cb9-9227-4f5395afccf7","kind":"tool","question":"Run refund?","toolCallId":"r","toolName":"refund","input":{"amount":120},"effects":["write"],"expiresAt":4952169788704},"callId":"r","turnId":"msg_086756a4331523c4fa78c2726fff23cb","at":4952166188704}');
SELECT pg_catalog.setval('toolpack.containers_number_seq', 1, true);
SELECT pg_catalog.setval('toolpack.images_number_seq', 1, true);
ALTER TABLE ONLY toolpack.containers
    ADD CONSTRAINT containers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (image, seq);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_id_key UNIQUE (id);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_pkey PRIMARY KEY (number);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_session_id_key UNIQUE (session_id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_image_key UNIQUE (image);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (session_id);
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (image, seq);
CREATE INDEX events_at_idx ON toolpack.events USING btree (at);
CREATE INDEX images_agent_id_idx ON toolpack.images USING btree (agent_id);
CREATE INDEX images_container_id_idx ON toolpack.images USING btree (container_id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_container_id_fkey FOREIGN KEY (container_id) REFERENCES toolpack.containers(id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_session_id_fkey FOREIGN KEY (session_id) REFERENCES toolpack.images(session_id) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
